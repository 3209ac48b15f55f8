//! A map in the auth file, with the template behind it. No message repeats a value.

use crate::settings::file::{Problem, UserFile};
use crate::text::{did_you_mean, expand};
use crate::yaml::Node;

pub type Read<T> = Result<T, Problem>;
/// Gives the value of an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone)]
pub struct Section<'f> {
    file: &'f UserFile,
    environment: Environment<'f>,
    /// Such as `auth[0].loginEndpointAuth`.
    path: String,
    /// The user's own first. Never empty.
    layers: Vec<&'f Node>,
}

impl<'f> Section<'f> {
    pub fn root(file: &'f UserFile, environment: Environment<'f>) -> Self {
        Self { file, environment, path: String::new(), layers: vec![&file.root] }
    }

    pub fn filled_from(mut self, template: Option<&Self>) -> Self {
        self.layers.extend(template.into_iter().flat_map(|template| &template.layers));
        self
    }

    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        let colon = if self.path.is_empty() { "" } else { ": " };
        Problem::new(self.file.place(self.layers[0]), format!("{}{colon}{message}", self.path))
    }

    /// Checks that it is a map, with no members but these.
    pub fn allows(&self, known: &[&str]) -> Read<()> {
        for layer in &self.layers {
            let at = |node| Self { layers: vec![node], ..self.clone() };
            let expected = || format!("expected a map with {}", known.join(", "));
            let members = layer.members().ok_or_else(|| at(layer).problem(expected()))?;
            if let Some((name, node)) = members.iter().find(|(name, _)| !known.contains(&&***name))
            {
                // A secret with a comma or colon in it can be misread as a name.
                return Err(at(node).problem(match did_you_mean(name, known.iter().copied()) {
                    advice if advice.is_empty() => format!("unknown member; {}", expected()),
                    advice => format!("unknown member \"{name}\"{advice}"),
                }));
            }
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<Self> {
        let members = self.layers.iter().filter_map(|layer| layer.members()?.get(name));
        let layers: Vec<_> = members.filter(|node| !node.is_null()).collect();
        let dot = if self.path.is_empty() { "" } else { "." };
        let path = format!("{}{dot}{name}", self.path);
        (!layers.is_empty()).then(|| Self { path, layers, ..self.clone() })
    }

    pub fn need(&self, name: &str) -> Read<Self> {
        self.get(name).ok_or_else(|| self.problem(format!("\"{name}\" is missing")))
    }

    /// Of members that exclude each other, the one given nearest to the user.
    pub fn one_of(&self, names: &[&'static str]) -> Read<Option<(&'static str, Self)>> {
        for layer in &self.layers {
            let given = |name: &&&str| layer.get(name).is_some_and(|node| !node.is_null());
            match names.iter().filter(given).collect::<Vec<_>>()[..] {
                [] => {}
                [name] => return Ok(self.get(name).map(|section| (*name, section))),
                [one, other, ..] => {
                    return Err(self.problem(format!("give {one} or {other}, not both")));
                }
            }
        }
        Ok(None)
    }

    pub fn is_list(&self) -> bool {
        self.layers[0].items().is_some()
    }

    pub fn items(&self) -> Read<Vec<Self>> {
        let items = self.layers[0].items().ok_or_else(|| self.problem("expected a list"))?;
        let item = |(at, node)| Self {
            path: format!("{}[{at}]", self.path),
            layers: vec![node],
            ..self.clone()
        };
        Ok(items.iter().enumerate().map(item).collect())
    }

    pub fn list(&self, name: &str) -> Read<Vec<Self>> {
        self.get(name).map_or(Ok(Vec::new()), |list| list.items())
    }

    /// The members of a map whose names are the user's to choose.
    pub fn pairs(&self) -> Read<Vec<(String, String)>> {
        let members = self.layers[0].members().ok_or_else(|| self.problem("expected a map"))?;
        members.keys().map(|name| Ok((name.clone(), self.need(name)?.text()?))).collect()
    }

    pub fn written(&self) -> Read<&'f str> {
        self.layers[0].text().ok_or_else(|| self.problem("expected text; put it in quotes"))
    }

    pub fn text(&self) -> Read<String> {
        self.expanded(&mut |value| value.to_owned())
    }

    pub fn optional(&self, name: &str) -> Read<Option<String>> {
        self.get(name).map(|member| member.text()).transpose()
    }

    /// The text, with each `${NAME}` replaced by what `escape` makes of the variable.
    pub fn expanded(&self, escape: &mut dyn FnMut(&str) -> String) -> Read<String> {
        expand(self.written()?, |name| {
            let value = (self.environment)(name).filter(|value| !value.is_empty());
            let unset = || self.problem(format!("the environment variable {name} is not set"));
            Ok(escape(value.ok_or_else(unset)?.trim_end_matches(['\r', '\n'])))
        })
    }

    /// One of some words, in any case.
    pub fn choice<T: Copy>(&self, options: &[(&str, T)]) -> Read<T> {
        let text = self.text()?;
        let chosen = options.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text));
        chosen.map(|(_, value)| *value).ok_or_else(|| {
            let words: Vec<_> = options.iter().map(|(word, _)| *word).collect();
            self.problem(format!("expected one of {}", words.join(", ")))
        })
    }
}

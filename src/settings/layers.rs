//! Default, files, environment and `--set`, laid over one another in that order.

use config::{Config, ConfigError, Environment, Map, Source, Value};

use super::file::{Problem, UserFile};
use super::{Definition, SettingOrigin, Settings};
use crate::text::did_you_mean;
use crate::yaml::Node;

const PREFIX: &str = "RESTEST";
const COMMAND_LINE: &str = "--set";
/// What `config` calls the origin of a variable.
const ENVIRONMENT: &str = "the environment";

impl Settings {
    /// The settings in force. `variable` looks up the environment; `pairs` are the `--set` values.
    pub fn layered<'f>(
        files: impl IntoIterator<Item = &'f UserFile>,
        variable: impl Fn(&str) -> Option<String>,
        pairs: &[String],
    ) -> Result<Self, Problem> {
        let variables = Self::definitions()
            .map(Definition::variable)
            .filter_map(|name| variable(&name).map(|value| (name, value)));
        let environment =
            Environment::with_prefix(PREFIX).ignore_empty(true).source(Some(variables.collect()));
        let mut builder = Config::builder();
        for file in files {
            builder = builder.add_source(Layer::of_file(file)?);
        }
        let given = builder
            .add_source(environment)
            .add_source(Layer::of_pairs(pairs)?)
            .build()
            .and_then(|config| config.cache.into_table())
            .map_err(|error| Problem::new("settings", error.to_string()))?;

        let mut settings = Self::default();
        for definition in Self::definitions() {
            let Some(value) = given.get(&slot(definition)) else {
                continue;
            };
            let (origin, place) = match value.origin().unwrap_or_default() {
                ENVIRONMENT => (SettingOrigin::Environment, definition.variable()),
                COMMAND_LINE => (SettingOrigin::CommandLine, COMMAND_LINE.to_owned()),
                line => (SettingOrigin::File, line.to_owned()),
            };
            settings.apply(definition, &value.to_string(), &place)?;
            settings.origins.insert(definition.key(), origin);
        }
        settings.work_out()?;
        Ok(settings)
    }

    fn apply(&mut self, definition: &Definition, text: &str, place: &str) -> Result<(), Problem> {
        (definition.set)(self, text).map_err(|expected| {
            let start: String = text.chars().take(40).collect();
            let key = definition.key();
            Problem::new(place, format!("{key} takes {expected}, not \"{start}\""))
        })
    }
}

/// The name under which all layers file a setting: the one `config` gives its variable.
fn slot(definition: &Definition) -> String {
    format!("{}_{}", definition.group, definition.field)
}

#[derive(Clone, Debug, Default)]
struct Layer(Map<String, Value>);

impl Layer {
    fn of_file(file: &UserFile) -> Result<Self, Problem> {
        let mut layer = Self::default();
        if file.root.is_null() {
            return Ok(layer);
        }
        let groups = file.root.members().ok_or_else(|| {
            file.problem(&[], "expected groups that hold settings; --print-settings shows the form")
        })?;
        for (name, node) in groups {
            let is_group = Settings::GROUPS.iter().any(|(group, ..)| group == name);
            match node.members() {
                Some(members) if is_group || !members.is_empty() => {
                    for (key, node) in members {
                        layer.add_node(file, &format!("{name}.{key}"), node)?;
                    }
                }
                // A group whose settings are all commented out.
                None if is_group && node.is_null() => {}
                _ => layer.add_node(file, name, node)?,
            }
        }
        Ok(layer)
    }

    fn add_node(&mut self, file: &UserFile, key: &str, node: &Node) -> Result<(), Problem> {
        let place = file.place(node);
        let definition = find(key, &place)?;
        let Some(text) = node.text() else {
            let kind = definition.kind.describe();
            let message = format!("{key} takes {kind}; to keep its default, remove it");
            return Err(Problem::new(place, message));
        };
        match self.add(definition, text, &place)? {
            Some(_) => Err(Problem::new(place, format!("{key} is given twice; keep one"))),
            None => Ok(()),
        }
    }

    fn of_pairs(pairs: &[String]) -> Result<Self, Problem> {
        let mut layer = Self::default();
        for pair in pairs {
            let (key, text) = pair.split_once('=').ok_or_else(|| {
                Problem::new(
                    COMMAND_LINE,
                    "expected group.key=value, such as engine.maxConcurrency=4",
                )
            })?;
            layer.add(find(key.trim(), COMMAND_LINE)?, text, COMMAND_LINE)?;
        }
        Ok(layer)
    }

    /// Returns the value that this one replaces.
    fn add(
        &mut self,
        definition: &Definition,
        text: &str,
        place: &str,
    ) -> Result<Option<Value>, Problem> {
        // A mistake is refused even if a later layer would hide it.
        Settings::default().apply(definition, text, place)?;
        let value = Value::new(Some(&place.to_owned()), text);
        Ok(self.0.insert(slot(definition), value))
    }
}

impl Source for Layer {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, Value>, ConfigError> {
        Ok(self.0.clone())
    }
}

/// The setting called `key`, or a problem at `place` that suggests the nearest.
pub fn find(key: &str, place: &str) -> Result<&'static Definition, Problem> {
    Settings::definitions().find(|definition| definition.key() == key).ok_or_else(|| {
        let keys: Vec<String> = Settings::definitions().map(Definition::key).collect();
        let name = format!(".{}", key.rsplit('.').next().unwrap_or(key));
        let in_another_group = keys.iter().find(|known| known.ends_with(&name));
        let meant = in_another_group.map_or(key, String::as_str);
        let mut advice = did_you_mean(meant, keys.iter().map(String::as_str));
        if advice.is_empty() {
            advice += "; `restest run --print-settings` lists them";
        }
        Problem::new(place, format!("no setting is called \"{key}\"{advice}"))
    })
}

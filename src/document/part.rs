//! A value in a document that knows where it is, and the references that lead from it.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::files::{File, Files};
use crate::schema::{switch, word};

/// Where 2.0 and 3.x keep the same things. A half-converted document mixes them up.
const HOMES: [(&str, &str); 3] = [
    ("/definitions/", "/components/schemas/"),
    ("/parameters/", "/components/parameters/"),
    ("/responses/", "/components/responses/"),
];

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub value: &'a Value,
    pub file: &'a File,
    pub pointer: String,
}

impl<'a> Part<'a> {
    pub fn root(file: &'a File) -> Self {
        Self { value: &file.root, file, pointer: String::new() }
    }

    /// The place as a `$ref` would name it.
    pub fn address(&self) -> String {
        format!("{}#{}", self.file.label, self.pointer)
    }

    /// The place for people: `paths./pets.get.parameters[2]`, after the file if it is another.
    pub fn location(&self) -> String {
        let (mut way, mut value) = (String::new(), &self.file.root);
        for step in self.pointer.split('/').skip(1).map(unescape) {
            match step.parse::<usize>().ok().filter(|_| value.is_array()) {
                Some(index) => (way, value) = (format!("{way}[{index}]"), &value[index]),
                None => (way, value) = (format!("{way}.{step}"), &value[&step]),
            }
        }
        match (self.file.label.as_str(), way.strip_prefix('.').unwrap_or(&way)) {
            ("", "") => "paths".to_owned(),
            ("", only) | (only, "") => only.to_owned(),
            (file, way) => format!("{file}: {way}"),
        }
    }

    /// The last step of the way here.
    pub fn key(&self) -> String {
        unescape(self.pointer.rsplit('/').next().unwrap_or_default())
    }

    /// A member, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.value.get(key).filter(|value| !value.is_null()).map(|value| self.child(key, value))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        word(self.value.get(key)?)
    }

    pub fn switch(&self, key: &str) -> Option<bool> {
        switch(self.value.get(key)?)
    }

    /// A list of words, or a single one in its place.
    pub fn words(&self, key: &str) -> Vec<String> {
        match self.value.get(key) {
            Some(Value::Array(words)) => words.iter().filter_map(word).collect(),
            other => other.and_then(word).into_iter().collect(),
        }
    }

    pub fn members(&self) -> Vec<(&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(|(key, value)| (key.as_str(), self.child(key, value))).collect()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| self.child(&index.to_string(), value)).collect()
    }

    pub fn members_of(&self, key: &str) -> Vec<(&'a str, Self)> {
        self.get(key).map(|part| part.members()).unwrap_or_default()
    }

    pub fn items_of(&self, key: &str) -> Vec<Self> {
        self.get(key).map(|part| part.items()).unwrap_or_default()
    }

    pub fn reference(&self) -> Option<&'a str> {
        self.value.get("$ref")?.as_str()
    }

    /// What `reference`, written here, points at. The error says why nothing is there.
    pub fn follow(&self, reference: &str, files: &'a Files) -> Result<Self, String> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let found = if address.is_empty() {
            self.find(fragment)
        } else {
            let main = Self::root(files.main());
            let by_name = || main.at(&format!("{}{reference}", HOMES[0].0));
            let by_id = |from: &Self| {
                let File { identifiers, address: file, .. } = from.file;
                let place = identifiers.place_of(address, &from.pointer, file.as_ref())?;
                from.at(place)?.find(fragment)
            };
            match by_id(self).or_else(by_name).or_else(|| by_id(&main)) {
                Some(found) => Some(found),
                None => match files.open(self.file, address) {
                    Ok(file) => Self::root(file).find(fragment),
                    Err(why) => return Err(format!("\"{reference}\" cannot be followed: {why}")),
                },
            }
        };
        // Split documents often go on pointing into the main file.
        let in_main = || address.is_empty().then(|| Self::root(files.main()).find(fragment))?;
        found.or_else(in_main).ok_or_else(|| format!("\"{reference}\" points at nothing"))
    }

    pub fn child(&self, key: &str, value: &'a Value) -> Self {
        let mut pointer = String::with_capacity(self.pointer.len() + key.len() + 8);
        pointer.extend([&self.pointer, "/", &escaped(key)]);
        Self { value, file: self.file, pointer }
    }

    fn find(&self, fragment: &str) -> Option<Self> {
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let resource = self.file.identifiers.resource_around(&self.pointer);
        if let Some(found) = resource
            .and_then(|(place, _)| self.at(&format!("{place}{decoded}")))
            .filter(|_| decoded.is_empty() || decoded.starts_with('/'))
        {
            return Some(found);
        }
        // An embedded schema's `#/$defs/x` starts at that schema.
        let embedded = || {
            let ends = self.pointer.match_indices('/').map(|(end, _)| end);
            let mut ends = ends.chain([self.pointer.len()]).rev();
            let is_definition = decoded.starts_with("/$defs/") || decoded.starts_with(HOMES[0].0);
            is_definition.then(|| {
                ends.find_map(|end| self.at(&format!("{}{decoded}", &self.pointer[..end])))
            })?
        };
        self.at(&decoded)
            .or_else(|| self.anchored(&decoded))
            .or_else(|| self.at(fragment))
            .or_else(embedded)
            .or_else(|| self.at(&format!("/{decoded}")))
    }

    /// What a JSON Pointer names in this file, or would in the other version of OpenAPI.
    pub fn at(&self, pointer: &str) -> Option<Self> {
        let exactly = |pointer: String| {
            Some(Self { value: self.file.root.pointer(&pointer)?, file: self.file, pointer })
        };
        exactly(pointer.to_owned()).or_else(|| {
            let mut moves = HOMES.into_iter().flat_map(|(old, new)| [(old, new), (new, old)]);
            moves.find_map(|(from, to)| exactly(format!("{to}{}", pointer.strip_prefix(from)?)))
        })
    }

    /// Of several anchors of one name, the nearest.
    fn anchored(&self, name: &str) -> Option<Self> {
        let shared = |place: &str| {
            place.bytes().zip(self.pointer.bytes()).take_while(|(a, b)| a == b).count()
        };
        let anchors = [&self.pointer, ""].map(|place| self.file.identifiers.anchors_around(place));
        let found = anchors.into_iter().find_map(|anchors| {
            anchors.iter().filter(|anchor| anchor.name == name).max_by_key(|it| shared(&it.place))
        });
        self.at(&found?.place)
    }
}

/// A key as a step of a JSON Pointer.
pub fn escaped(key: &str) -> Cow<'_, str> {
    match key.contains(['~', '/']) {
        true => key.replace('~', "~0").replace('/', "~1").into(),
        false => key.into(),
    }
}

/// The key that a step of a JSON Pointer stands for.
pub fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

//! The definitions written out: as a settings file, a JSON Schema and the manual's tables.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::{Definition, Kind, SettingOrigin, Settings};

/// Written as they are, these would count as given, and so no longer follow or lead others.
const TIED: [&str; 4] = [
    "engine.callTimeout",
    "engine.initialConcurrency",
    "engine.limitTheRate",
    "engine.mostRequestsPerMinute",
];

impl Settings {
    /// A settings file that gives exactly these settings.
    pub fn to_yaml(&self) -> String {
        let mut yaml =
            "# The settings in force. Save and edit this, then pass it with --settings.\n"
                .to_owned();
        for (group, about, definitions) in Self::GROUPS {
            yaml += &format!("\n#{about}\n{group}:\n");
            for definition in *definitions {
                let key = definition.key();
                let origin = self.origin(&key);
                let is_left_out = TIED.contains(&key.as_str())
                    && matches!(origin, SettingOrigin::Default | SettingOrigin::WorkedOut);
                let off = if is_left_out { "# " } else { "" };
                let (help, name) = (definition.help(), definition.name());
                let value = self.written(definition);
                yaml += &format!("  # {help}\n  {off}{name}: {value}  # {origin}\n");
            }
        }
        yaml
    }

    fn written(&self, definition: &Definition) -> String {
        let value = (definition.show)(self);
        match definition.kind {
            Kind::Duration | Kind::Text => Value::String(value).to_string(),
            _ => value,
        }
    }

    /// One Markdown table per group.
    pub fn reference() -> String {
        let defaults = Self::default();
        let mut page = String::new();
        for (group, about, definitions) in Self::GROUPS {
            page += &format!("\n### {group}\n\n{}\n\n", about.trim());
            page += "| Key | Default | Range | Meaning |\n|---|---|---|---|\n";
            for definition in *definitions {
                let (name, help) = (definition.name(), definition.help());
                let default =
                    defaults.written(definition).replace(env!("CARGO_PKG_VERSION"), "<version>");
                let range = (definition.range)().unwrap_or_default();
                let help = help.replace('*', "\\*").replace('_', "\\_").replace('|', "\\|");
                page += &format!("| `{name}` | `{default}` | {range} | {help} |\n");
            }
        }
        page
    }
}

impl JsonSchema for Settings {
    fn schema_name() -> Cow<'static, str> {
        "Settings".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = Map::new();
        for (group, about, definitions) in Self::GROUPS {
            let members: Map<_, _> = definitions
                .iter()
                .map(|definition| (definition.name(), schema_of(definition)))
                .collect();
            let group_schema = json!({
                "description": about.trim(),
                "type": ["object", "null"],
                "properties": members,
                "additionalProperties": false,
            });
            properties.insert(group.to_string(), group_schema);
            for definition in *definitions {
                let reference = format!("#/properties/{group}/properties/{}", definition.name());
                properties.insert(definition.key(), json!({ "$ref": reference }));
            }
        }
        json_schema!({
            "description": "A file for --settings.",
            "type": ["object", "null"],
            "properties": properties,
            "additionalProperties": false,
        })
    }
}

fn schema_of(definition: &Definition) -> Value {
    // Any value may also be written in quotes.
    let unquoted = match definition.kind {
        Kind::WholeNumber => "integer",
        Kind::Switch => "boolean",
        Kind::Number | Kind::Duration | Kind::Text => "number",
    };
    json!({ "description": definition.help(), "type": [unquoted, "string"] })
}

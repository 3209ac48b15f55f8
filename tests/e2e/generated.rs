//! Files that are made from the code: `UPDATE=1 cargo test generated` rewrites them.

use std::path::Path;

use restest::report::events::EventLine;
use restest::report::{BaselineFile, Diagnosis, Report};
use restest::settings::Settings;
use restest::steering::{DictionaryFile, PlanFile};
use restest::yaml;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::support::Restest;

/// Every format of our own, by the name of its file in `schemas/`.
fn schemas() -> Vec<(&'static str, Value)> {
    vec![
        ("baseline", read::<BaselineFile>()),
        ("campaign", read::<PlanFile>()),
        ("dictionary", read::<DictionaryFile>()),
        ("doctor", written::<Diagnosis>()),
        ("event", written::<EventLine>()),
        ("list", written::<restest::cli::list::Listing>()),
        ("sample", written::<restest::cli::sample::Line>()),
        ("project", restest::cli::project::schema()),
        ("report", of_any_release(written::<Report>())),
        ("settings", read::<Settings>()),
    ]
}

/// The first release wrote the same format without these.
fn of_any_release(mut report: Value) -> Value {
    report["required"].as_array_mut().unwrap().retain(|key| key != "bugs" && key != "safety");
    report
}

fn read<T: JsonSchema>() -> Value {
    schemars::schema_for!(T).into()
}

fn written<T: JsonSchema>() -> Value {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>().into()
}

/// `name` is a path from the project's root.
pub fn assert_current(name: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|text| text == expected);
    assert!(is_current, "{name} is out of date; run `UPDATE=1 cargo test generated`");
}

#[track_caller]
pub fn assert_fits(schema: &str, value: &Value) {
    let (_, schema) = schemas().into_iter().find(|(name, _)| *name == schema).unwrap();
    if let Err(error) = jsonschema::validate(&schema, value) {
        panic!("at {}: {error}", error.instance_path());
    }
}

#[test]
fn the_schemas_are_current() {
    for (name, schema) in schemas() {
        assert_current(&format!("schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}

#[test]
fn the_manual_lists_every_setting() {
    let (written, _) = include_str!("../../docs/settings.md").split_once("-->\n").unwrap();
    assert_current("docs/settings.md", &format!("{written}-->\n{}", Settings::reference()));
}

#[test]
fn what_a_run_writes_fits_its_schema() {
    let json = |text: &str| serde_json::from_str(text).unwrap();
    let words = ["demo", "--budget", "1m", "--output", "json", "--save-dictionary", "saved.json"];
    let run = Restest::command(&words).requests(500).finish().exits(1);
    run.stdout.lines().for_each(|line| assert_fits("event", &json(line)));
    assert_fits("report", &json(&run.read("restest-demo/report.json")));
    assert_fits("dictionary", &json(&run.read("saved.json")));
    for (schema, option) in [("campaign", "--print-campaign"), ("settings", "--print-settings")] {
        let printed = Restest::command(&["run", option]).finish().stdout;
        assert_fits(schema, &yaml::parse(&printed).unwrap().to_value());
    }
}

#[test]
fn the_manuals_plans_and_dictionaries_fit_their_schemas() {
    let blocks: Vec<_> =
        include_str!("../../docs/plans-and-dictionaries.md").split("```yaml\n").skip(1).collect();
    assert!(blocks.len() > 3);
    for block in blocks {
        let value = yaml::parse(block.split("```").next().unwrap()).unwrap().to_value();
        assert_fits(if value["version"] == 1 { "dictionary" } else { "campaign" }, &value);
    }
}

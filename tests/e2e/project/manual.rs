//! The manual's examples, followed as a reader would.

use super::assert_has;
use super::shop::{self, Flaw};
use crate::generated::assert_fits;
use crate::support::Restest;

const PAGE: &str = include_str!("../../../docs/project.md");

fn blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    let opening = format!("```{language}\n");
    page.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn the_page_leads_from_init_to_a_rule_and_a_workflow_in_ci() {
    let server = shop::serve(Flaw::None);
    let init = Restest::command(&["init", "openapi.yaml", "--url", &server.url]);
    let done = init.file("openapi.yaml", shop::document().to_string()).finish().exits(0);
    let file = format!(
        "workflow = \"pay.arazzo.yaml\"\n{}{}",
        done.read("restest.toml"),
        blocks(PAGE, "toml")[0]
    );
    let run = done.then(&["run", "--profile", "ci"]).file("restest.toml", file);
    let done = run.file("pay.arazzo.yaml", blocks(PAGE, "yaml")[0]).requests(200).finish().exits(0);
    assert_has(&done.stdout, "1 rule: 1 held, 0 broken\n1 workflow: 1 passed, 0 failed");
    assert!(done.path("restest-out/junit.xml").exists());
}

#[test]
fn the_examples_fit_the_schema_and_a_misspelt_key_does_not() {
    let all =
        [blocks(PAGE, "toml"), blocks(include_str!("../../../docs/plugins.md"), "toml")].concat();
    let value = |text| restest::project::toml::parse("", text).unwrap().root.to_value();
    assert!(all.len() > 4);
    all.into_iter().for_each(|block| assert_fits("project", &value(block)));
    for wrong in [
        "budgte = '1s'",
        "profiles.ci.stor = true",
        "settings.engine.a = 1",
        "[[rules]]\nname = 'a'",
    ] {
        assert!(!jsonschema::is_valid(&restest::cli::project::schema(), &value(wrong)), "{wrong}");
    }
}

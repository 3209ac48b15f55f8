//! The dictionaries, plans and lines of `restest.toml` that the doctor offers.

use std::fmt::Write;

use serde_json::Value;

use super::model::{Addition, OperationRow, Suspect};
use super::screen::clipped;
use crate::auth::{ImpliedLogin, implied_login};
use crate::document::{Api, Method};
use crate::project::starter;
use crate::text::printable;

/// Selectors for the operations that read the resource at `path`, or work below it.
pub fn using(all: &[OperationRow], path: &str) -> Vec<String> {
    let below = format!("{path}/");
    let is_below = |row: &OperationRow| row.path.as_ref().is_some_and(|it| it.starts_with(&below));
    let reading = all
        .iter()
        .filter(|row| row.path.as_deref() == Some(path) && row.method.is_some_and(Method::is_safe));
    let below = all.iter().any(is_below).then(|| format!("{below}*"));
    reading.map(OperationRow::route).chain(below).collect()
}

/// A dictionary that pins the suspects, in the operations that the selectors name.
pub fn pin(selectors: &[String], suspects: &[Suspect], name: &str) -> Option<Addition> {
    let (first, others) = selectors.split_first().filter(|_| !suspects.is_empty())?;
    let mut file = format!("version: 1\nname: {name}\nkeyedBy: operationAndParameter\npinned:\n");
    let anchor = if others.is_empty() { "" } else { " &same" };
    let _ = writeln!(file, "  {}:{anchor}", quoted(first));
    let mut pins = String::new();
    for suspect in suspects {
        let sent = suspect.value.as_ref().map(|value| clipped(&value.to_string(), 60));
        let sent = sent.map_or("not sent".to_owned(), |value| format!("sent {value}"));
        let _ =
            writeln!(file, "    {}: [YOUR-VALUE]  # {}", quoted(&suspect.place), printable(&sent));
        let _ = writeln!(
            pins,
            "{} = \"YOUR-VALUE\"  # {}",
            starter::quoted(&suspect.place),
            printable(&sent)
        );
    }
    file.extend(others.iter().map(|selector| format!("  {}: *same\n", quoted(selector))));
    let table =
        |selector: &String| format!("[operations.{}.pinned]\n{pins}", starter::quoted(selector));
    let project = Some(selectors.iter().map(table).collect());
    Some(Addition { arguments: format!("--dictionary {name}.yaml"), file: Some(file), project })
}

/// A plan with a link from the operation that makes or lists the resources at `path`, if one worked.
pub fn link(all: &[OperationRow], path: &str, variable: &str, name: &str) -> Option<Addition> {
    let collection = path.rsplit_once('/')?.0;
    let at_collection = |row: &&OperationRow| {
        row.reached && row.path.as_ref().is_some_and(|it| it.trim_end_matches('/') == collection)
    };
    let with = |method| all.iter().filter(at_collection).find(|row| row.method == Some(method));
    let producer = with(Method::Post).or_else(|| with(Method::Get))?;
    let members = [
        ("from", &*producer.operation),
        ("to", &format!("{path}*")),
        ("fill", variable),
        ("take", "id"),
    ];
    let lines = |indent: &str, sign: &str, quoted: fn(&str) -> String| {
        let lines = members.map(|(name, text)| format!("{name}{sign}{}", quoted(text)));
        lines.join(&format!("\n{indent}")) + "  # the member of the reply that holds the key\n"
    };
    Some(Addition {
        arguments: format!("--campaign {name}-plan.yaml"),
        file: Some(format!("version: 2\nlinks:\n  - {}", lines("    ", ": ", quoted))),
        project: Some(format!("[[links]]\n{}", lines("", " = ", starter::quoted))),
    })
}

pub fn engine_setting(name: &str, value: &str) -> Addition {
    let project = Some(format!("[settings.engine]\n{name} = {value}\n"));
    Addition { arguments: format!("--set engine.{name}={value}"), file: None, project }
}

/// The document's login, or else the keys of these schemes.
pub fn sign_in(api: &Api, schemes: &[&String], is_signed: bool) -> String {
    match (implied_login(api).filter(|_| !is_signed), starter::keys(api, schemes).0) {
        (Some(login), _) => starter::user(&login).trim_start().to_owned(),
        (None, keys) if !keys.is_empty() => keys,
        _ => "auth = [\"header:Authorization=Bearer ${API_TOKEN}\"]\n".to_owned(),
    }
}

/// It takes the name and the password from the environment.
pub fn auth_file(login: &ImpliedLogin) -> String {
    let text = |text: &str| quoted(&printable(text).replace("${", "$${"));
    let proof = login.token.as_ref().map_or("expectCookies: true".to_owned(), |(at, name, template)| {
        let (at, name, template) = (text(at), text(name), text(template));
        format!(
            "token: {{extractFrom: body, extractSelector: {at}, sendIn: header, sendName: {name}, \
             sendTemplate: {template}}}"
        )
    });
    let payload = match login.nested_body() {
        Some(body) => format!("payloadRaw: {}", quoted(&body)),
        None => format!(
            "payloadUserPwd:
        usernameField: {}
        username: \"${{API_USER}}\"
        passwordField: {}
        password: \"${{API_PASSWORD}}\"",
            text(&login.name_field),
            text(&login.password_field),
        ),
    };
    format!(
        "auth:
  - name: tester
    loginEndpointAuth:
      verb: POST
      endpoint: {}
      contentType: {}
      {payload}
      {proof}
",
        text(&login.path),
        text(&login.media_type),
    )
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

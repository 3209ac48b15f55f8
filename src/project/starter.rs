//! The project file that `restest init` writes, and the parts of one that `doctor` offers.

use heck::ToShoutySnakeCase;
use serde_json::Value;

use crate::auth::{ImpliedLogin, implied_login};
use crate::document::{Api, SchemeKind, SecurityScheme};
use crate::text::printable;

const NO_ADDRESS: &str = r#"# url = "http://localhost:8080""#;
const LATER: &str = r#"
# What must always be true of a reply, in CEL:
# [[rules]]
# name = "a total is never negative"
# schema = "Invoice"
# expect = "value.total >= 0"

# restest run --profile ci
[profiles.ci]
budget = "2m"
report = ["junit"]
"#;

/// The file's text, and the environment variables that it reads.
pub fn starter(api: &Api, document: &str, url: Option<&str>) -> (String, Vec<String>) {
    let (sign_in, variables) = match implied_login(api) {
        Some(login) => (user(&login), vec!["API_USER".to_owned(), "API_PASSWORD".to_owned()]),
        None => {
            // Of alternatives, one is enough.
            let firsts = api.operations.iter().filter_map(|one| one.security.as_ref()?.first());
            keys(api, &firsts.flatten().collect::<Vec<_>>())
        }
    };
    let text = format!(
        "# Any long option of `restest run` is a key.\ndocument = {}\n{}\nbudget = \"60s\"\n\
         {sign_in}{LATER}",
        quoted(document),
        url.map_or(NO_ADDRESS.to_owned(), |url| format!("url = {}", quoted(url))),
    );
    (text, variables)
}

/// A TOML string that means this text, whatever it holds.
pub fn quoted(text: &str) -> String {
    Value::from(printable(text).replace("${", "$${")).to_string()
}

/// The `auth` for these schemes, and the variables that it reads.
pub fn keys(api: &Api, names: &[&String]) -> (String, Vec<String>) {
    let takes_a_key = |scheme: &&SecurityScheme| scheme.kind != SchemeKind::MutualTls;
    let usable = || api.security_schemes.iter().filter(takes_a_key);
    let (mut entries, mut variables) = (Vec::new(), Vec::new());
    for scheme in usable().filter(|scheme| names.contains(&&scheme.name)) {
        let (secret, names) = secret_of(scheme);
        let name = quoted(&scheme.name);
        entries.push(format!("{}={secret}\"", &name[..name.len() - 1]));
        variables.extend(names);
    }
    match entries.is_empty() {
        true => (String::new(), variables),
        false => (format!("auth = [{}]\n", entries.join(", ")), variables),
    }
}

fn secret_of(scheme: &SecurityScheme) -> (String, Vec<String>) {
    let name = scheme.name.to_shouty_snake_case().replace(|it: char| !it.is_ascii(), "_");
    let names = match &scheme.kind {
        SchemeKind::Http(kind) if kind == "basic" => vec!["API_USER".into(), "API_PASSWORD".into()],
        _ if name.ends_with("KEY") || name.ends_with("TOKEN") => vec![name],
        SchemeKind::ApiKey { .. } => vec![format!("{name}_KEY")],
        _ => vec![format!("{name}_TOKEN")],
    };
    let read: Vec<_> = names.iter().map(|name| format!("${{{name}}}")).collect();
    (read.join(":"), names)
}

pub fn user(login: &ImpliedLogin) -> String {
    let proof = match &login.token {
        Some((pointer, header, template)) => format!(
            "token = {{ extractFrom = \"body\", extractSelector = {}, sendIn = \"header\", \
             sendName = {}, sendTemplate = {} }}",
            quoted(pointer),
            quoted(header),
            quoted(template),
        ),
        None => "expectCookies = true".to_owned(),
    };
    let payload = match login.nested_body() {
        Some(body) => format!("payloadRaw = {}", Value::from(body)),
        None => format!(
            "payloadUserPwd = {{ usernameField = {}, username = \"${{API_USER}}\", \
             passwordField = {}, password = \"${{API_PASSWORD}}\" }}",
            quoted(&login.name_field),
            quoted(&login.password_field),
        ),
    };
    format!(
        "\n[[users]]\nname = \"tester\"\n\n[users.loginEndpointAuth]\nverb = \"POST\"\n\
         endpoint = {}\ncontentType = {}\n{payload}\n{proof}\n",
        quoted(&login.path),
        quoted(&login.media_type),
    )
}

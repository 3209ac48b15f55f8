//! The login that a document describes, for a user to fill in.

use serde_json::json;

use super::finding::{is_identity_name, is_password_name, logins};
use crate::auth::key::carrier;
use crate::auth::spotting::is_secret_name;
use crate::document::{Api, Location, Method};
use crate::schema::SchemaId;
use crate::text::printable;

const DEEPEST_TOKEN: usize = 2;

pub struct ImpliedLogin {
    pub path: String,
    pub media_type: String,
    /// The member that holds the two fields, if they are not at the top.
    pub holder: Option<String>,
    pub name_field: String,
    pub password_field: String,
    /// Its JSON Pointer in the reply, its header and that header's template. `None` is cookies.
    pub token: Option<(String, String, String)>,
}

impl ImpliedLogin {
    /// The whole body, where two names of fields cannot describe it.
    pub fn nested_body(&self) -> Option<String> {
        let text = |name: &str| printable(name).replace("${", "$${");
        let fields = json!({
            text(&self.name_field): "${API_USER}",
            text(&self.password_field): "${API_PASSWORD}",
        });
        Some(json!({text(self.holder.as_ref()?): fields}).to_string())
    }
}

/// `None` unless the document shows a login, and how what it gives is sent.
pub fn implied_login(api: &Api) -> Option<ImpliedLogin> {
    let form = logins(api, &|operation| operation.method == Method::Post).into_iter().next()?;
    let field = |is_wanted: fn(&str) -> bool| {
        let texts =
            form.inputs.iter().filter(|it| api.schemas.shape(it.schema).properties.is_empty());
        let places = texts.map(|input| &input.place);
        let mut own = places.filter(|it| it.location == Location::Body && it.segments.len() <= 2);
        own.find(|place| is_wanted(place.name()))
    };
    let (name, password) = (field(is_identity_name)?, field(is_password_name)?);
    (name.parent() == password.parent()).then_some(())?;
    let carriers = || api.security_schemes.iter().filter_map(|scheme| carrier(&scheme.kind));
    let reply = [200, 201].into_iter().find_map(|status| form.operation.reply_for(status));
    let schema = reply.and_then(|reply| reply.content.first()?.schema);
    let token = schema.and_then(|schema| token_in(api, schema, DEEPEST_TOKEN)).map(|pointer| {
        let headers = carriers().filter(|it| it.0 == Location::Header && !it.2.contains("Basic"));
        let sent = headers.map(|(_, name, template)| (name, template)).max_by_key(|it| it.1.len());
        let (name, template) = sent.unwrap_or(("Authorization", "Bearer {token}"));
        (pointer, name.to_owned(), template.to_owned())
    });
    (token.is_some() || carriers().any(|it| it.0 == Location::Cookie)).then_some(ImpliedLogin {
        path: form.operation.path.clone(),
        media_type: form.operation.body.as_ref()?.content[0].media_type.to_string(),
        holder: name.parent().map(|it| it.name().to_owned()).filter(|it| !it.is_empty()),
        name_field: name.name().to_owned(),
        password_field: password.name().to_owned(),
        token,
    })
}

fn token_in(api: &Api, schema: SchemaId, levels: usize) -> Option<String> {
    let members = || api.schemas.shape(schema).properties.iter().filter(|_| levels > 0);
    let is_token = |name: &str| {
        (is_secret_name(name) || ["access", "key"].contains(&name))
            && !is_password_name(name)
            && !name.to_lowercase().contains("refresh")
    };
    let own = members().find(|it| is_token(&it.name)).map(|it| format!("/{}", it.name));
    own.or_else(|| {
        members()
            .find_map(|it| Some(format!("/{}{}", it.name, token_in(api, it.schema, levels - 1)?)))
    })
}

//! Where the API is, and how one signs in to it.

use url::Url;

use super::part::Part;
use super::reader::Reader;
use super::{IssueEffect, Location, SchemeKind, SecurityScheme};

impl Reader<'_, '_> {
    /// An address may be relative, as the document wrote it.
    pub fn servers(&self) -> Vec<String> {
        let fetched_from = self.fetched_from.as_ref();
        let listed = self.root.items_of("servers");
        let listed: Vec<_> = listed.iter().filter_map(|it| server(it, fetched_from)).collect();
        if !listed.is_empty() {
            return listed;
        }
        let base_path =
            self.root.text("basePath").map(|path| format!("/{}", path.trim_start_matches('/')));
        let Some(host) = self.root.text("host").filter(|host| !host.is_empty()) else {
            return base_path.into_iter().collect();
        };
        let address = format!("{}{}", host.trim_end_matches('/'), base_path.unwrap_or_default());
        if host.contains("://") {
            return vec![address];
        }
        let mut schemes = self.root.words("schemes");
        schemes.retain(|scheme| matches!(scheme.to_lowercase().as_str(), "http" | "https"));
        if schemes.is_empty() {
            schemes.push(fetched_from.map_or("http", Url::scheme).to_owned());
        }
        schemes.iter().map(|scheme| format!("{scheme}://{address}")).collect()
    }

    /// The server that an operation or its path has in place of the document's.
    pub fn own_server(&mut self, item: &Part, operation: &Part) -> Option<String> {
        let mut lists = [operation, item].into_iter().map(|holder| holder.items_of("servers"));
        let listed = lists.find(|listed| !listed.is_empty())?;
        let usual = self.servers();
        let is_at_hand =
            |own: &String| host(own).is_none() || usual.iter().any(|it| host(it) == host(own));
        let own: Vec<_> =
            listed.iter().filter_map(|it| server(it, self.fetched_from.as_ref())).collect();
        let mut own = own.into_iter().filter(|own| !server_path(own).contains('{'));
        // Servers on other hosts are other copies of the API. Those on one host are its parts.
        let is_usual = |one: &String| {
            let mut beside = usual.iter().filter(|it| host(it) == host(one));
            usual.contains(one) && beside.all(|it| own.clone().any(|own| own == *it))
        };
        if own.clone().any(|one| is_usual(&one)) {
            return None;
        }
        own.clone().find(is_at_hand).or_else(|| {
            self.degrade(
                &listed[0],
                "this server is on another host; its path is tried on the API's",
            );
            own.next()
        })
    }

    pub fn security_schemes(&mut self) -> Vec<SecurityScheme> {
        let mut schemes = Vec::new();
        for (name, written) in self.components("securityDefinitions", "securitySchemes") {
            match self.resolve(&written).ok().as_ref().and_then(scheme_kind) {
                Some(kind) => schemes.push(SecurityScheme { name: name.to_owned(), kind }),
                None => self.report(
                    &written,
                    IssueEffect::Document,
                    "this security scheme cannot be read",
                ),
            }
        }
        schemes
    }
}

fn server(part: &Part, fetched_from: Option<&Url>) -> Option<String> {
    let mut url = part.text("url")?;
    for (name, variable) in part.members_of("variables") {
        if let Some(value) = variable.text("default").or(variable.words("enum").into_iter().next())
            // Variables that name each other could double it again and again.
            && url.len() + value.len() < 8192
        {
            url = url.replace(&format!("{{{name}}}"), &value);
        }
    }
    let is_relative = !url.starts_with('/') && !url.contains([':', '{']);
    let resolved = fetched_from
        .filter(|_| is_relative && !url.is_empty())
        .and_then(|from| from.join(&url).ok());
    Some(resolved.map_or(url, |it| it.path().to_owned()))
}

fn host(server: &str) -> Option<&str> {
    server.split_once("//")?.1.split('/').next()
}

/// With no final slash, so it may be empty.
pub(super) fn server_path(server: &str) -> String {
    let path = match server.split_once("//") {
        Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None => server,
    };
    let steps = path.split(['?', '#']).next().unwrap_or_default().split(['/', '\\']);
    steps.filter(|step| !["", ".", ".."].contains(step)).flat_map(|step| ["/", step]).collect()
}

fn scheme_kind(part: &Part) -> Option<SchemeKind> {
    Some(match part.text("type")?.to_lowercase().as_str() {
        "apikey" => {
            let location = match part.text("in")?.to_lowercase().as_str() {
                "header" => Location::Header,
                "query" => Location::Query,
                "cookie" => Location::Cookie,
                _ => return None,
            };
            SchemeKind::ApiKey { location, name: part.text("name")? }
        }
        "http" => SchemeKind::Http(part.text("scheme")?.to_lowercase()),
        scheme @ ("basic" | "bearer") => SchemeKind::Http(scheme.to_owned()),
        "oauth2" => SchemeKind::OAuth2,
        "openidconnect" => SchemeKind::OpenIdConnect,
        "mutualtls" => SchemeKind::MutualTls,
        _ => return None,
    })
}

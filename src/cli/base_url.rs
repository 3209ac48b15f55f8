//! Where requests go.

use url::{Host, Url};

use crate::document::Api;

/// Checks `--url`. The error never repeats it, since it may hold a secret.
pub fn parse(text: &str) -> Result<Url, String> {
    usable(text).map_err(|why| format!("--url {why}"))
}

fn usable(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.filter(|_| !text.contains(['{', '}']));
    let url = url.ok_or("is not an http or https address; write it like http://localhost:8080")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("cannot hold a user or a password; give those with --auth");
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err("cannot have a ? or # part; give a key with --auth query:NAME=KEY");
    }
    Ok(url)
}

/// The base of every request, with no final slash.
pub fn choose(given: Option<&Url>, api: &Api) -> Result<String, String> {
    let base = match given {
        Some(url) if url.path().trim_matches('/').is_empty() => {
            url.origin().ascii_serialization() + &declared_path(url, &api.servers)
        }
        Some(url) => url.to_string(),
        None => declared(api)?.to_string(),
    };
    Ok(base.trim_end_matches('/').to_owned())
}

/// Documents name production servers, so one is used unasked only if it is at hand.
fn declared(api: &Api) -> Result<Url, String> {
    let relative =
        |server: &str| usable(api.fetched_from.as_ref()?.join(server).ok()?.as_str()).ok();
    let mut servers = api.servers.iter().filter(|server| !server.contains('{'));
    let first = servers.find_map(|server| usable(server).ok().or_else(|| relative(server)));
    let server = first.or_else(|| relative("/").filter(|_| api.servers.is_empty()));
    let server = server.ok_or(
        "the document gives no address for the API; add one, such as --url http://localhost:8080",
    )?;
    let is_loopback = match server.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    };
    if is_loopback || api.fetched_from.as_ref().is_some_and(|from| from.origin() == server.origin())
    {
        return Ok(server);
    }
    Err(format!(
        "the document's server is {server}, which is not on this machine, and a run writes to the API\n\
         give the address of a test copy with --url; or that address, if you do mean it"
    ))
}

/// The path that the document puts before its operations.
fn declared_path(given: &Url, servers: &[String]) -> String {
    let same_origin =
        |server: &&String| usable(server).is_ok_and(|url| url.origin() == given.origin());
    let is_plain = |server: &&String| {
        usable(server).is_ok()
            || server.starts_with('/') && !server.starts_with("//") && !server.contains('{')
    };
    let path_of = |server: &String| {
        let path = match server.split_once("//") {
            Some((_, host_and_path)) => host_and_path.split_once('/')?.1,
            None if server.starts_with('{') => server.split_once('/')?.1,
            None => server.trim_start_matches('.'),
        };
        let url = given.join(&format!("/{}", path.trim_start_matches(['/', '\\']))).ok()?;
        (!path.contains('{')).then(|| url.path().to_owned())
    };
    let chosen = servers.iter().find(same_origin).or_else(|| servers.iter().find(is_plain));
    let path = match chosen {
        Some(server) => path_of(server),
        None => servers.iter().filter_map(path_of).find(|path| path != "/"),
    };
    path.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn base(
        given: Option<&str>,
        servers: &[&str],
        fetched_from: Option<&str>,
    ) -> Result<String, String> {
        let api = Api {
            servers: servers.iter().map(|server| server.to_string()).collect(),
            fetched_from: fetched_from.map(|url| url.parse().unwrap()),
            ..Api::default()
        };
        choose(given.map(parse).transpose()?.as_ref(), &api)
    }

    #[test]
    fn an_address_without_a_path_takes_the_documents() {
        for (given, servers, expected) in [
            ("http://a_b.test/mine/", &["/v1"][..], "http://a_b.test/mine"),
            ("http://a.test//", &["https://b.test/v1/"], "http://a.test/v1"),
            ("http://a.test", &["https://b.test/v1", "http://a.test:80"], "http://a.test"),
            ("http://a.test", &["//b.test/v2", "/v3"], "http://a.test/v3"),
            ("http://a.test", &["https://b.test", "/v3"], "http://a.test"),
            ("http://a.test", &["//b.test", "https://{host}/v2"], "http://a.test/v2"),
            ("http://a.test", &["{root}/v4"], "http://a.test/v4"),
            ("http://[::1]:81", &[], "http://[::1]:81"),
        ] {
            assert_eq!(base(Some(given), servers, None).unwrap(), expected);
        }
    }

    #[test]
    fn a_declared_server_is_used_only_on_loopback_or_where_the_document_came_from() {
        let from = Some("https://a.test/docs/api.json");
        assert_eq!(
            base(None, &["/v1", "http://localhost:1/v2"], None).unwrap(),
            "http://localhost:1/v2"
        );
        assert_eq!(base(None, &["https://a.test/v1"], from).unwrap(), "https://a.test/v1");
        assert_eq!(base(None, &["/v1"], from).unwrap(), "https://a.test/v1");
        assert_eq!(base(None, &[], from).unwrap(), "https://a.test");
        for elsewhere in ["https://b.test", "//b.test", "http://localhost.b.test", "http://a.test"]
        {
            assert!(base(None, &[elsewhere], from).unwrap_err().contains("--url"));
        }
        assert!(base(None, &["/v1"], None).is_err());
    }
}

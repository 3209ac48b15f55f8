//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::{Host, Url};

#[derive(Clone, Debug, Default)]
pub struct Proxies {
    http: Option<String>,
    https: Option<String>,
    exempt: String,
}

#[derive(Debug)]
pub struct Proxy {
    pub host: String,
    pub port: u16,
    /// The value of `Proxy-Authorization`.
    pub authorization: Option<String>,
}

impl Proxies {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let set = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
        let either_case = |name: &str| set(&name.to_lowercase()).or_else(|| set(name));
        Self {
            http: either_case("HTTP_PROXY"),
            https: either_case("HTTPS_PROXY"),
            exempt: either_case("NO_PROXY").unwrap_or_default().to_lowercase(),
        }
    }

    /// The error never repeats the variable's value, which may hold a password.
    pub fn towards(&self, target: &Url) -> Result<Option<Proxy>, String> {
        let (variable, address) = match target.scheme() {
            "https" => ("HTTPS_PROXY", &self.https),
            _ => ("HTTP_PROXY", &self.http),
        };
        let Some(address) = address.as_deref().map(str::trim) else { return Ok(None) };
        if self.exempt.split([',', ' ']).any(|entry| exempts(entry, target)) {
            return Ok(None);
        }
        let scheme = if address.contains("://") { "" } else { "http://" };
        let proxy = Url::parse(&format!("{scheme}{address}")).ok();
        let proxy = proxy.filter(|proxy| proxy.scheme() == "http");
        // To a proxy on another machine, `localhost` would mean that machine.
        if is_loopback(target) && !proxy.as_ref().is_some_and(is_loopback) {
            return Ok(None);
        }
        let proxy = proxy.ok_or_else(|| {
            format!("{variable} is not of the form http://host:port; mend it, or use NO_PROXY")
        })?;
        let authorization = (!proxy.username().is_empty()).then(|| {
            let pair = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
            let pair: Vec<u8> = percent_decode_str(&pair).collect();
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        });
        Ok(Some(Proxy { host: bare_host(&proxy), port: port(&proxy), authorization }))
    }
}

/// The host with no brackets round an IPv6 address.
pub fn bare_host(url: &Url) -> String {
    url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned()
}

pub fn port(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or_default()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        _ => bare_host(url).parse().is_ok_and(|address: IpAddr| address.is_loopback()),
    }
}

/// An entry is `*`, a domain, an address or a range of addresses, and may end in a port.
fn exempts(entry: &str, target: &Url) -> bool {
    let host = bare_host(target);
    let without_port = entry.strip_suffix(&format!(":{}", port(target))).unwrap_or(entry);
    let entry = without_port.trim_matches(['[', ']']);
    if let Ok(address) = host.parse::<IpAddr>() {
        return entry == "*" || in_range(entry, address).unwrap_or(false);
    }
    let domain = entry.trim_start_matches(['*', '.']);
    let above = host.strip_suffix(domain).filter(|_| !domain.is_empty());
    entry == "*" || above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
}

fn in_range(range: &str, address: IpAddr) -> Option<bool> {
    let (first, length) = range.split_once('/').unwrap_or((range, "128"));
    let shared_bits = match (first.parse().ok()?, address) {
        (IpAddr::V4(a), IpAddr::V4(b)) => {
            (u128::from(a.to_bits() ^ b.to_bits()) << 96).leading_zeros()
        }
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxied(proxy: &str, exempt: &str, target: &str) -> bool {
        let proxies = Proxies { http: Some(proxy.into()), https: None, exempt: exempt.into() };
        proxies.towards(&target.parse().unwrap()).unwrap().is_some()
    }

    #[test]
    fn no_proxy_takes_domains_addresses_ranges_and_ports() {
        for (exempt, target, expected) in [
            ("", "http://api.test", true),
            ("*", "http://api.test", false),
            ("x, .corp.test", "http://api.corp.test", false),
            ("corp.test", "http://notcorp.test", true),
            ("api.test:81", "http://api.test:81", false),
            ("api.test:81", "http://api.test", true),
            ("192.0.2.0/24", "http://192.0.2.7", false),
            ("192.0.2.6", "http://192.0.2.7", true),
            ("192.0.2.7", "http://192.0.2.7", false),
            ("2001:db8::/32", "http://[2001:db8::1]", false),
        ] {
            assert_eq!(proxied("proxy.test:3128", exempt, target), expected, "{exempt} {target}");
        }
    }

    #[test]
    fn loopback_goes_only_through_a_proxy_on_loopback() {
        assert!(!proxied("http://proxy.test:3128", "", "http://localhost:8080"));
        assert!(proxied("http://127.0.0.1:3128", "", "http://[::1]:8080"));
    }
}

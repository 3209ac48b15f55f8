//! TLS, proxies and IPv6.

use std::io::{BufReader, Write};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::support::{Finished, Reply, Restest, Seen, Server, document};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn api() -> Value {
    document(json!({"/ping": {"get": {"responses": {"200": {"description": "ok"}}}}}))
}

/// As `openssl req -x509` makes it: an authority that also names the host.
fn authority() -> Authority {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn issue(by: &Authority, host: &str) -> Authority {
    let params = CertificateParams::new([host.to_owned()]).unwrap();
    CertifiedIssuer::signed_by(params, KeyPair::generate().unwrap(), by).unwrap()
}

/// Serves the document at every path. Gives the server and its https address.
fn tls_server(identity: &Authority, clients_of: Option<&Authority>) -> (Server, String) {
    let provider = Arc::new(restest::transport::provider());
    let builder = ServerConfig::builder_with_provider(provider.clone());
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let verifier = clients_of.map_or(WebPkiClientVerifier::no_client_auth(), |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build().unwrap()
    });
    let key = PrivatePkcs8KeyDer::from(identity.key().serialize_der()).into();
    let config = builder
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![identity.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let server = Server::raw(move |socket| {
        let mut stream = BufReader::new(StreamOwned::new(
            ServerConnection::new(config.clone()).unwrap(),
            socket,
        ));
        while Seen::read(&mut stream).is_some() {
            let _ = Reply::json(200, api()).write(stream.get_mut(), true);
            let _ = stream.get_mut().flush();
        }
        // Closing with the request unread would reset the connection, and lose the alert.
        let _ = std::io::copy(&mut stream.get_ref().get_ref(), &mut std::io::sink());
    });
    let url = server.url.replace("http:", "https:");
    (server, url)
}

fn run_at(url: &str) -> Restest {
    Restest::command(&["run", "api.json", "--url", url])
        .file("api.json", api().to_string())
        .requests(3)
}

fn trusting(run: Restest, authority: &Authority) -> Restest {
    run.file("ca.pem", authority.pem()).args(&["--ca-file", "ca.pem"])
}

#[track_caller]
fn assert_advises(run: Finished, code: i32, advice: &str) {
    let run = run.exits(code);
    assert!(run.stderr.contains(advice), "{}", run.stderr);
}

#[test]
fn an_unknown_issuer_fails_with_advice_until_it_is_trusted_or_waived() {
    let issuer = authority();
    let (_server, url) = tls_server(&issue(&issuer, "127.0.0.1"), None);
    assert_advises(run_at(&url).finish(), 3, "--ca-file");
    assert_advises(trusting(run_at(&url), &authority()).finish(), 3, "--ca-file");
    assert_advises(Restest::command(&["list", &url]).finish(), 3, "--ca-file");
    trusting(run_at(&url), &issuer).finish().exits(0);
    run_at(&url).args(&["--insecure"]).finish().exits(0);
}

#[test]
fn a_self_signed_certificate_can_be_trusted() {
    let itself = authority();
    let (_server, url) = tls_server(&itself, None);
    trusting(run_at(&url), &itself).finish().exits(0);
}

#[test]
fn a_certificate_for_another_host_is_refused() {
    let issuer = authority();
    let (_server, url) = tls_server(&issue(&issuer, "other.test"), None);
    assert_advises(trusting(run_at(&url), &issuer).finish(), 3, "host name");
}

#[test]
fn a_client_certificate_is_shown_and_its_lack_is_explained() {
    let issuer = authority();
    let (_server, url) = tls_server(&issue(&issuer, "127.0.0.1"), Some(&issuer));
    let client = issue(&issuer, "client.test");
    let with_key = |key: &KeyPair| {
        let run = trusting(run_at(&url), &issuer)
            .file("me.pem", client.pem())
            .file("me.key", key.serialize_pem());
        run.args(&["--client-cert", "me.pem", "--client-key", "me.key"]).finish()
    };
    with_key(client.key()).exits(0);
    assert_advises(with_key(issuer.key()), 2, "another certificate");
    assert_advises(trusting(run_at(&url), &issuer).finish(), 3, "--client-cert");
}

#[test]
fn https_to_a_plain_server_and_a_wrong_ca_file_are_explained() {
    let server = Server::raw(|mut stream| {
        let _ = Reply::empty(400).write(&mut stream, true);
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    });
    let run = || run_at(&server.url.replace("http:", "https:"));
    assert_advises(run().finish(), 3, "try http://");
    assert_advises(run().args(&["--ca-file", "api.json"]).finish(), 2, "expected PEM");
}

#[test]
fn a_proxy_gets_the_whole_address_and_its_password_unless_the_host_is_exempt() {
    let (server, proxy) =
        (Server::start(|_| Reply::empty(200)), Server::start(|_| Reply::empty(200)));
    let run = || run_at(&server.url).env("HTTP_PROXY", &proxy.url.replace("//", "//ana:p%40ss@"));
    run().finish().exits(0);
    assert!(server.seen().is_empty());
    assert_eq!(proxy.seen()[0].target, format!("{}/ping", server.url));
    assert_eq!(proxy.seen()[0].header("proxy-authorization"), Some("Basic YW5hOnBAc3M="));

    let strict = Server::start(|_| Reply::empty(407));
    assert_advises(run().env("HTTP_PROXY", &strict.url).finish(), 3, "wants a password");

    run().env("no_proxy", "127.0.0.0/8").finish().exits(0);
    assert_eq!(server.seen()[0].header("proxy-authorization"), None);
}

#[test]
fn an_ipv6_address_works() {
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    let server = Server::start_at("[::1]:0", |_| Reply::empty(200));
    run_at(&server.url).finish().exits(0);
    assert_eq!(server.seen()[0].header("host"), server.url.strip_prefix("http://"));
}

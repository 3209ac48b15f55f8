//! Certificates, and what to do when TLS fails.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme,
};

use super::NetworkOptions;
use crate::settings::file::read_text;

#[derive(Debug, Default)]
pub struct Tls {
    insecure: bool,
    trusted: Vec<CertificateDer<'static>>,
    identity: Option<Arc<CertifiedKey>>,
    /// Made on first use, since the system's certificates take a while to load.
    config: OnceLock<Arc<ClientConfig>>,
}

impl Tls {
    pub fn read(options: &NetworkOptions) -> Result<Self, String> {
        let trusted = options.ca_file.as_deref().map(|path| certificates("--ca-file", path));
        let identity = options.client_cert.as_deref();
        let identity = identity.map(|path| identity_in(path, options.client_key.as_deref()));
        Ok(Self {
            insecure: options.insecure,
            trusted: trusted.transpose()?.unwrap_or_default(),
            identity: identity.transpose()?,
            config: OnceLock::new(),
        })
    }

    pub fn config(&self) -> Arc<ClientConfig> {
        self.config.get_or_init(|| Arc::new(self.configure())).clone()
    }

    fn configure(&self) -> ClientConfig {
        let provider = Arc::new(provider());
        let roots = (!self.insecure).then(|| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            roots.add_parsable_certificates(self.trusted.clone());
            roots
        });
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { roots, trusted: self.trusted.clone(), algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match self.identity.clone() {
            Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        config
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build")]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn read(option: &str, path: &Path) -> Result<String, String> {
    read_text(path).map_err(|problem| format!("{option} {problem}"))
}

fn certificates(option: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let pem = read(option, path)?;
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    let found = found.unwrap_or_default();
    if !found.iter().any(|one| RootCertStore::empty().add(one.clone()).is_ok()) {
        return Err(format!(
            "{option} {}: no certificate can be read from it; expected PEM, which starts with \
             -----BEGIN CERTIFICATE----- (`openssl x509 -in FILE -out COPY` converts DER)",
            path.display()
        ));
    }
    Ok(found)
}

fn identity_in(certificate: &Path, key: Option<&Path>) -> Result<Arc<CertifiedKey>, String> {
    let chain = certificates("--client-cert", certificate)?;
    let (option, path) = key.map_or(("--client-cert", certificate), |key| ("--client-key", key));
    let refuse = |why: &str| format!("{option} {}: {why}", path.display());
    let pem = read(option, path)?;
    let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| {
        refuse(match pem.contains("ENCRYPTED") {
            true => {
                "the key is encrypted; make a plain copy with `openssl pkey -in FILE -out COPY`"
            }
            false => "no private key in it; give a PEM file that holds one with --client-key",
        })
    })?;
    match CertifiedKey::from_der(chain, key, &provider()) {
        Ok(identity) => Ok(Arc::new(identity)),
        Err(Error::InconsistentKeys(_)) => Err(refuse("the key belongs to another certificate")),
        Err(error) => Err(refuse(&format!(
            "the certificate and key cannot be used ({error}); expected X.509 version 3, with an \
             ECDSA, Ed25519 or RSA key of 2048 bits or more"
        ))),
    }
}

/// A failure of the connection in words, with the way out if it is one of TLS.
pub fn explain(error: &io::Error) -> String {
    use AlertDescription as Alert;
    use CertificateError as Certificate;

    let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) else {
        return error.to_string();
    };
    let advice = match error {
        Error::InvalidCertificate(Certificate::Expired | Certificate::ExpiredContext { .. }) => {
            "renew the server's certificate, or skip the check with --insecure"
        }
        Error::InvalidCertificate(
            Certificate::NotValidForName | Certificate::NotValidForNameContext { .. },
        ) => "use a host name that the certificate lists, or skip the check with --insecure",
        Error::InvalidCertificate(_) => {
            "trust the certificate or its issuer with --ca-file FILE, or skip the check with \
             --insecure"
        }
        Error::AlertReceived(
            Alert::CertificateRequired
            | Alert::BadCertificate
            | Alert::UnknownCA
            | Alert::CertificateUnknown
            | Alert::CertificateExpired
            | Alert::DecryptError
            | Alert::HandshakeFailure,
        ) => "if the server wants a client certificate, give one that it trusts with --client-cert",
        Error::InvalidMessage(_) => "the server does not seem to speak TLS; try http://",
        _ => "the server must offer TLS 1.2 or 1.3",
    };
    format!("TLS failed ({error}): {advice}")
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    roots: Option<RootCertStore>,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let all = self.algorithms.all;
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)
            {
                // `openssl req -x509` marks a self-signed certificate as an authority, and webpki
                // lets no authority be a server. The user has named this very certificate.
                Err(Error::InvalidCertificate(
                    CertificateError::Other(_) | CertificateError::UnknownIssuer,
                )) if self.trusted.contains(certificate) => {}
                checked => checked?,
            }
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(verify_tls12_signature(message, certificate, signed, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(verify_tls13_signature(message, certificate, signed, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// Old certificates cannot even be parsed, and `--insecure` must get past those too.
    fn unless_insecure(
        &self,
        checked: Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.roots.is_some() { checked } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}

//! How the API is reached: certificates and proxies.

use std::path::PathBuf;
use std::sync::Arc;

use super::proxy::Proxies;
use super::tls::Tls;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Network")]
pub struct NetworkOptions {
    /// Trust the certificates in this file (PEM), besides the system's
    #[arg(long, value_name = "FILE", alias = "cacert")]
    pub ca_file: Option<PathBuf>,
    /// Do not check the server's certificate
    #[arg(long)]
    pub insecure: bool,
    /// Show the server this client certificate (PEM); the file may hold its key too
    #[arg(long, value_name = "FILE")]
    pub client_cert: Option<PathBuf>,
    /// The client certificate's private key (PEM, not encrypted)
    #[arg(long, value_name = "FILE", requires = "client_cert")]
    pub client_key: Option<PathBuf>,
}

/// The TLS and proxy configuration.
#[derive(Clone, Debug, Default)]
pub struct Network {
    pub(super) tls: Arc<Tls>,
    pub(super) proxies: Proxies,
}

impl Network {
    pub fn resolve(options: &NetworkOptions) -> Result<Self, String> {
        let proxies = Proxies::read(|name| std::env::var(name).ok());
        Ok(Self { tls: Arc::new(Tls::read(options)?), proxies })
    }
}

//! Opening a connection to one origin, through a proxy and TLS where they apply.

use std::cell::Cell;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use url::{Position, Url};

use super::Network;
use super::proxy::{Proxy, bare_host, port};

const LONGEST_PROXY_ANSWER: usize = 16 << 10;

pub trait Socket: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Socket for T {}

pub struct Route {
    pub origin: Url,
    tls: Option<TlsConnector>,
    proxy: Result<Option<Proxy>, String>,
    patience: Duration,
    /// Spares a look-up, and a wait for the addresses that do not answer.
    last_reached: Cell<Option<SocketAddr>>,
}

impl Route {
    pub fn new(origin: &Url, network: &Network, patience: Duration) -> Self {
        Self {
            origin: origin.clone(),
            tls: (origin.scheme() == "https").then(|| network.tls.config().into()),
            proxy: network.proxies.towards(origin),
            patience,
            last_reached: Cell::new(None),
        }
    }

    /// The value of the `Host` header.
    pub fn authority(&self) -> &str {
        &self.origin[Position::BeforeHost..Position::AfterPort]
    }

    /// The proxy, if it reads the requests and does not merely tunnel them.
    pub fn forwarding_proxy(&self) -> Option<&Proxy> {
        self.proxy.as_ref().ok()?.as_ref().filter(|_| self.tls.is_none())
    }

    pub async fn open(&self) -> io::Result<Box<dyn Socket>> {
        let proxy = self.proxy.as_ref().map_err(|why| io::Error::other(why.clone()))?;
        let host = bare_host(&self.origin);
        let stream = match proxy {
            None => self.dial(&host, port(&self.origin)).await?,
            Some(proxy) => self.through(proxy).await.map_err(|error| {
                io::Error::other(format!("the proxy {}:{}: {error}", proxy.host, proxy.port))
            })?,
        };
        let Some(tls) = &self.tls else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(host).map_err(io::Error::other)?;
        Ok(Box::new(tls.connect(name, stream).await?))
    }

    async fn dial(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let mut addresses: Vec<_> = match self.last_reached.get() {
            Some(address) => vec![address],
            None => lookup_host((host, port)).await?.collect(),
        };
        addresses.dedup();
        let share = self.patience / addresses.len().max(1) as u32;
        let mut failure = io::Error::other("the host has no address");
        for address in addresses {
            match timeout(share, TcpStream::connect(address)).await {
                Ok(Ok(stream)) => {
                    self.last_reached.set(Some(address));
                    return stream.set_nodelay(true).map(|()| stream);
                }
                Ok(Err(error)) => failure = error,
                Err(elapsed) => failure = elapsed.into(),
            }
        }
        self.last_reached.set(None);
        Err(failure)
    }

    async fn through(&self, proxy: &Proxy) -> io::Result<TcpStream> {
        let mut stream = self.dial(&proxy.host, proxy.port).await?;
        if self.tls.is_none() {
            return Ok(stream);
        }
        let host = self.origin.host_str().unwrap_or_default();
        let target = format!("{host}:{}", port(&self.origin));
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        if let Some(authorization) = &proxy.authorization {
            request += &format!("Proxy-Authorization: {authorization}\r\n");
        }
        stream.write_all((request + "\r\n").as_bytes()).await?;
        // Byte by byte, so that nothing of the tunnel is taken.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") && answer.len() < LONGEST_PROXY_ANSWER {
            answer.push(stream.read_u8().await?);
        }
        let answer = String::from_utf8_lossy(&answer);
        let line = answer.lines().next().unwrap_or_default();
        match line.split(' ').nth(1) {
            Some(status) if status.starts_with('2') => Ok(stream),
            Some("407") => Err(io::Error::other(
                "it wants a password; write HTTPS_PROXY as http://user:password@host:port",
            )),
            _ => Err(io::Error::other(format!("it refused a tunnel to {target}: {line:.100}"))),
        }
    }
}

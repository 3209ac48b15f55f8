//! A small HTTP server on loopback that remembers what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Seen {
    pub at: Instant,
    pub method: String,
    /// The path and the query, as sent.
    pub target: String,
    /// With the names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Seen {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path().split('/').skip(1).collect()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.target.split_once('?')?.1.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The next request on a connection; `None` once it is closed.
    pub fn read(from: &mut impl BufRead) -> Option<Self> {
        let mut lines = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let headers = lines.filter_map(|line| {
            let (name, value) = line.split_once(':')?;
            Some((name.to_lowercase(), value.trim().to_owned()))
        });
        let mut seen = Self {
            at: Instant::now(),
            method: words.next()?,
            target: words.next()?,
            headers: headers.collect(),
            body: Vec::new(),
        };
        let length = seen.header("content-length").map_or(Some(0), |text| text.parse().ok())?;
        from.take(length).read_to_end(&mut seen.body).ok()?;
        Some(seen)
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub delay: Duration,
}

impl Reply {
    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::empty(0)
    }

    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), delay: Duration::ZERO }
    }

    pub fn of(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("Content-Type", media_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::of(status, "application/json", body.to_string())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn write(&self, to: &mut impl Write, with_body: bool) -> std::io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Whatever\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += &format!("Content-Length: {}\r\n\r\n", self.body.len());
        to.write_all(&[head.as_bytes(), if with_body { &self.body } else { &[] }].concat())
    }
}

pub struct Server {
    pub url: String,
    address: SocketAddr,
    seen: Arc<Mutex<Vec<(Seen, u16)>>>,
    closed: Arc<AtomicBool>,
}

impl Server {
    /// The handler sees one request at a time, so it can keep state.
    pub fn start(handler: impl FnMut(&Seen) -> Reply + Send + 'static) -> Self {
        Self::start_at("127.0.0.1:0", handler)
    }

    pub fn start_at(address: &str, handler: impl FnMut(&Seen) -> Reply + Send + 'static) -> Self {
        let handler = Mutex::new(handler);
        let seen = Arc::new(Mutex::new(Vec::new()));
        let closed = Arc::new(AtomicBool::new(false));
        let (log, is_closed) = (seen.clone(), closed.clone());
        let serve = move |mut stream: TcpStream| {
            let mut reader = BufReader::new(stream.try_clone().unwrap());
            while let Some(request) = Seen::read(&mut reader) {
                if is_closed.load(Ordering::SeqCst) {
                    return;
                }
                let with_body = request.method != "HEAD";
                let reply = {
                    let mut handler = handler.lock().unwrap();
                    let reply = handler(&request);
                    log.lock().unwrap().push((request, reply.status));
                    reply
                };
                thread::sleep(reply.delay);
                if reply.status == 0 || reply.write(&mut stream, with_body).is_err() {
                    return;
                }
            }
        };
        Self::listen(address, seen, closed, serve)
    }

    /// Hands each connection to `serve`, on a thread of its own.
    pub fn raw(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        Self::listen("127.0.0.1:0", Arc::default(), Arc::default(), serve)
    }

    /// `answer` is told how many other requests the server is working on.
    pub fn crowded(answer: impl Fn(&Seen, usize) -> Reply + Send + Sync + 'static) -> Self {
        let busy = AtomicUsize::new(0);
        Self::raw(move |mut stream| {
            let mut reader = BufReader::new(stream.try_clone().unwrap());
            while let Some(seen) = Seen::read(&mut reader) {
                let reply = answer(&seen, busy.fetch_add(1, Ordering::SeqCst));
                thread::sleep(reply.delay);
                busy.fetch_sub(1, Ordering::SeqCst);
                if reply.write(&mut stream, true).is_err() {
                    return;
                }
            }
        })
    }

    fn listen(
        address: &str,
        seen: Arc<Mutex<Vec<(Seen, u16)>>>,
        closed: Arc<AtomicBool>,
        serve: impl Fn(TcpStream) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let address = listener.local_addr().unwrap();
        let (serve, is_closed) = (Arc::new(serve), closed.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if is_closed.load(Ordering::SeqCst) {
                    return;
                }
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
        });
        Self { url: format!("http://{address}"), address, seen, closed }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.answered().into_iter().map(|(request, _)| request).collect()
    }

    /// Each request with the status that it got, in the order handled.
    pub fn answered(&self) -> Vec<(Seen, u16)> {
        self.seen.lock().unwrap().clone()
    }

    pub fn wait_for(&self, requests: usize) {
        let began = Instant::now();
        while self.seen.lock().unwrap().len() < requests {
            assert!(began.elapsed() < Duration::from_secs(60), "{requests} requests never came");
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

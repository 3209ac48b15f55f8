//! A wrapper round the socket that sees what awc does not tell.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::{fmt, io};

use actix_rt::net::{ActixStream, Ready};
use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::Instant;

use super::head::{self, Framing, Parsed};
use super::route::Socket;
use super::tls;
use crate::exchange::Response;

const MOST_INTERIM_REPLIES: u8 = 100;
/// One may be an idle timeout, or a request that crashed its handler.
const MOST_EARLY_CLOSES: u8 = 3;
/// Or the accidents of a long run would add up to a new connection for each request.
const REPLIES_TO_FORGIVE_A_CLOSE: u64 = 500;
/// The line that awc puts last in a head that has no `Date`.
const DATE_LINE: usize = "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n".len();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Connecting,
    Writing,
    Reading,
}

/// Whether a server's connections can be used again. All connections to it share this.
#[derive(Default)]
pub struct KeepAlive {
    /// It has sent a reply that nobody asked for.
    answers_twice: Cell<bool>,
    /// How often it closed a connection after one reply, without saying so.
    early_closes: Cell<u8>,
    replies: Cell<u64>,
}

impl KeepAlive {
    pub fn note_early_close(&self) {
        self.early_closes.update(|closes| closes.saturating_add(1));
    }

    fn note_reply(&self) {
        self.replies.update(|replies| replies + 1);
        if self.replies.get().is_multiple_of(REPLIES_TO_FORGIVE_A_CLOSE) {
            self.early_closes.update(|closes| closes.saturating_sub(1));
        }
    }

    fn is_trusted(&self) -> bool {
        !self.answers_twice.get() && self.early_closes.get() < MOST_EARLY_CLOSES
    }
}

/// What has been seen of the exchange under way.
pub struct Watch {
    pub phase: Phase,
    pub last_progress: Instant,
    /// The connection was opened for this exchange.
    pub fresh: bool,
    /// A kept connection will not do.
    pub wants_fresh: bool,
    pub to_head: bool,
    /// The request has no `Date`, so awc's is still to be taken out.
    pub drops_date: bool,
    /// How far ahead that line is, once the head is being written.
    date_ahead: Option<usize>,
    /// The head, or its status if no more came.
    pub response: Option<Response>,
    /// Set once the head is whole.
    pub framing: Option<Framing>,
    /// Some of a head has come.
    pub heard: bool,
    /// What was wrong with the head.
    pub broken: Option<String>,
    /// How the connection failed.
    pub failure: Option<String>,
    interim_replies: u8,
    /// The rest of the request is thrown away, because the server will not take it.
    upload_abandoned: bool,
}

impl Watch {
    pub fn new(now: Instant, to_head: bool) -> Self {
        Self {
            phase: Phase::Connecting,
            last_progress: now,
            fresh: false,
            wants_fresh: false,
            to_head,
            drops_date: false,
            date_ahead: None,
            response: None,
            framing: None,
            heard: false,
            broken: None,
            failure: None,
            interim_replies: 0,
            upload_abandoned: false,
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref()?.status
    }

    fn progress(&mut self, phase: Phase) {
        (self.phase, self.last_progress) = (phase, Instant::now());
    }

    fn keep_status(&mut self, status: Option<u16>) {
        self.response = Some(Response { status, ..Response::default() });
    }

    fn give_up(&mut self, why: String) -> Poll<io::Result<()>> {
        self.broken = Some(why);
        Poll::Ready(Err(io::ErrorKind::InvalidData.into()))
    }
}

pub struct Tap {
    socket: Box<dyn Socket>,
    watch: Rc<RefCell<Watch>>,
    keep_alive: Rc<KeepAlive>,
    /// Read from the socket, and not yet by awc.
    held: BytesMut,
    /// The head that awc gets in place of the real one.
    stand_in: Vec<u8>,
}

impl Tap {
    pub fn new(
        socket: Box<dyn Socket>,
        watch: Rc<RefCell<Watch>>,
        keep_alive: Rc<KeepAlive>,
    ) -> Self {
        watch.borrow_mut().progress(Phase::Writing);
        Self { socket, watch, keep_alive, held: BytesMut::new(), stand_in: Vec::new() }
    }

    fn poll_socket(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let read = ready!(Pin::new(&mut self.socket).poll_read(cx, buffer));
        let mut watch = self.watch.borrow_mut();
        watch.last_progress = Instant::now();
        Poll::Ready(match read {
            // Many servers end TLS without its farewell. The framing tells if anything is missing.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(()),
            Err(error) => {
                watch.failure = Some(tls::explain(&error));
                Err(error)
            }
            Ok(()) => Ok(()),
        })
    }

    /// Gives the number of bytes added to `held`.
    fn poll_more(&mut self, cx: &mut Context) -> Poll<io::Result<usize>> {
        let mut room = [const { std::mem::MaybeUninit::uninit() }; 16 << 10];
        let mut buffer = ReadBuf::uninit(&mut room);
        ready!(self.poll_socket(cx, &mut buffer))?;
        self.held.extend_from_slice(buffer.filled());
        Poll::Ready(Ok(buffer.filled().len()))
    }

    /// Reads up to the end of the final head, past any 1xx.
    fn poll_head(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        let shared = self.watch.clone();
        while shared.borrow().framing.is_none() {
            if ready!(self.poll_more(cx))? == 0 {
                return Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into()));
            }
            let watch = &mut *shared.borrow_mut();
            while watch.framing.is_none() && !self.held.is_empty() {
                watch.heard = true;
                match head::parse(&self.held) {
                    Parsed::Partial(status) => {
                        watch.keep_status(status.filter(|status| *status >= 200));
                        break;
                    }
                    Parsed::Broken(status, why) => {
                        watch.keep_status(status);
                        return watch.give_up(why);
                    }
                    Parsed::Whole(response, length) => {
                        self.held.advance(length);
                        if let Err(why) = self.take_head(response, watch) {
                            return watch.give_up(why);
                        }
                    }
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    fn take_head(&mut self, response: Response, watch: &mut Watch) -> Result<(), String> {
        if matches!(response.status, Some(100 | 102..200)) {
            watch.interim_replies += 1;
            return match watch.interim_replies < MOST_INTERIM_REPLIES {
                true => Ok(()),
                false => Err(format!("{MOST_INTERIM_REPLIES} interim replies, and no final one")),
            };
        }
        let framing = Framing::of(&response, watch.to_head);
        let status = watch.response.insert(response).status;
        let mut framing = framing?;
        let surplus = framing.length.and_then(|length| self.held.get(length..)).unwrap_or_default();
        self.note_unasked(surplus);
        self.keep_alive.note_reply();
        framing.closes |= !surplus.is_empty()
            || !self.keep_alive.is_trusted()
            || watch.upload_abandoned
            || watch.phase == Phase::Writing
            || status == Some(408);
        self.stand_in.clear();
        framing.write(&mut self.stand_in);
        watch.framing = Some(framing);
        Ok(())
    }

    /// A second reply could pass for the next request's, so such a server gets a connection for
    /// each request. A 408 is only the farewell on an idle connection.
    fn note_unasked(&self, bytes: &[u8]) {
        if bytes.starts_with(b"HTTP/") && bytes.get(9..12) != Some(b"408") {
            self.keep_alive.answers_twice.set(true);
        }
    }

    /// awc reads from a kept connection before using it, and drops it unless nothing is there.
    fn poll_idle(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        if self.held.is_empty() && self.keep_alive.is_trusted() && !self.watch.borrow().wants_fresh
        {
            let _ = ready!(self.poll_more(cx));
        }
        self.note_unasked(&self.held);
        self.watch.borrow_mut().failure = None;
        Poll::Ready(Ok(()))
    }

    /// A server may refuse a large body early, then stop reading or hang up. Its reply is still
    /// wanted, so awc is told that all was written.
    fn poll_upload<T>(
        &mut self,
        cx: &mut Context,
        all: T,
        write: impl FnOnce(Pin<&mut Box<dyn Socket>>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.watch.borrow().upload_abandoned {
            return Poll::Ready(Ok(all));
        }
        if self.watch.borrow().phase == Phase::Connecting {
            self.watch.borrow_mut().progress(Phase::Writing);
        }
        match write(Pin::new(&mut self.socket), cx) {
            Poll::Ready(Ok(written)) => {
                self.watch.borrow_mut().progress(Phase::Writing);
                return Poll::Ready(Ok(written));
            }
            Poll::Ready(Err(_)) => {}
            Poll::Pending => {
                ready!(self.poll_head(cx))?;
                if self.watch.borrow().status() < Some(300) {
                    return Poll::Pending;
                }
            }
        }
        self.watch.borrow_mut().upload_abandoned = true;
        Poll::Ready(Ok(all))
    }
}

impl AsyncRead for Tap {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let tap = self.get_mut();
        let phase = tap.watch.borrow().phase;
        match phase {
            Phase::Connecting => return tap.poll_idle(cx),
            Phase::Writing => tap.watch.borrow_mut().phase = Phase::Reading,
            Phase::Reading => {}
        }
        ready!(tap.poll_head(cx))?;
        if tap.stand_in.is_empty() && tap.held.is_empty() {
            return tap.poll_socket(cx, buffer);
        }
        let length = tap.stand_in.len().min(buffer.remaining());
        buffer.put_slice(tap.stand_in.drain(..length).as_slice());
        let length = tap.held.len().min(buffer.remaining());
        buffer.put_slice(&tap.held[..length]);
        tap.held.advance(length);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tap {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let tap = self.get_mut();
        let date_ahead = {
            let mut watch = tap.watch.borrow_mut();
            if std::mem::take(&mut watch.drops_date) {
                watch.date_ahead = date_line(bytes);
            }
            watch.date_ahead
        };
        let Some(at) = date_ahead else {
            return tap.poll_upload(cx, bytes.len(), |socket, cx| socket.poll_write(cx, bytes));
        };
        let kept = [&bytes[..at], &bytes[at + DATE_LINE..]].map(io::IoSlice::new);
        let all = bytes.len() - DATE_LINE;
        let written = ready!(tap.poll_upload(cx, all, |to, cx| to.poll_write_vectored(cx, &kept)))?;
        tap.watch.borrow_mut().date_ahead = at.checked_sub(written).filter(|left| *left > 0);
        Poll::Ready(Ok(if written < at { written } else { written + DATE_LINE }))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.get_mut().poll_upload(cx, (), AsyncWrite::poll_flush)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

fn date_line(head: &[u8]) -> Option<usize> {
    let at = (memchr::memmem::find(head, b"\r\n\r\n")? + 2).checked_sub(DATE_LINE)?;
    head[at..].starts_with(b"Date: ").then_some(at)
}

/// awc asks for this trait and never calls it.
impl ActixStream for Tap {
    fn poll_read_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::READABLE))
    }

    fn poll_write_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::WRITABLE))
    }
}

impl fmt::Debug for Tap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Tap")
    }
}

//! The client alone, against servers that misbehave on a raw socket.

use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use restest::document::Method;
use restest::exchange::{Awaited, Body, Outcome, Request};
use restest::settings::EngineSettings;
use restest::transport::{Client, Network, Sent};

use crate::support::{Reply, Seen, Server};

const SOON: Duration = Duration::from_millis(300);
const KEPT: usize = 1 << 20;

/// A server that lets `answer` write whatever it likes after each request.
pub fn server(answer: impl Fn(&Seen, &mut TcpStream) -> bool + Send + Sync + 'static) -> Server {
    Server::raw(move |mut stream| {
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        while Seen::read(&mut reader).is_some_and(|seen| answer(&seen, &mut stream)) {}
    })
}

/// Repeated, it is a bomb: a thousand times as large once inflated.
pub fn gzipped_mebibyte() -> &'static [u8] {
    static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&vec![b' '; KEPT]).unwrap();
        encoder.finish().unwrap()
    });
    &BYTES
}

pub fn put(stream: &mut TcpStream, bytes: impl AsRef<[u8]>) -> bool {
    stream.write_all(bytes.as_ref()).is_ok()
}

/// A reply whose body is the request's path.
fn echo(seen: &Seen) -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", seen.path().len(), seen.path())
}

fn get(server: &Server, path: &str) -> Request {
    let url = format!("{}{path}", server.url);
    Request { method: Method::Get, url, headers: Vec::new(), body: None }
}

fn upload(server: &Server) -> Request {
    let bytes = vec![b'x'; 32 << 20].into();
    let body = Body { media_type: "text/plain".into(), bytes, wire_length: None };
    Request { method: Method::Post, body: Some(body), ..get(server, "/") }
}

fn send_all(server: &Server, engine: EngineSettings, requests: &[Request]) -> Vec<Sent> {
    actix_rt::Runtime::new().unwrap().block_on(async {
        let client = Client::new(&server.url.parse().unwrap(), &Network::default(), engine);
        let mut sent = Vec::new();
        for request in requests {
            sent.push(client.send(request).await);
        }
        sent
    })
}

fn send(server: &Server, engine: EngineSettings, request: Request) -> Outcome {
    send_all(server, engine, &[request]).remove(0).outcome
}

/// What is made of these bytes, after which the server hangs up.
fn outcome_of(bytes: impl Into<Vec<u8>>) -> Outcome {
    let bytes = bytes.into();
    let server = server(move |_, stream| {
        put(stream, &bytes);
        false
    });
    send(&server, EngineSettings::default(), get(&server, "/"))
}

#[track_caller]
fn malformed(outcome: &Outcome) -> (Option<u16>, &str) {
    let Outcome::Malformed { response, reason } = outcome else { panic!("{outcome:?}") };
    (response.status, reason)
}

#[track_caller]
fn answered(outcome: &Outcome) -> &Body {
    assert!(matches!(outcome, Outcome::Answered(_)), "{outcome:?}");
    outcome.body().unwrap()
}

#[track_caller]
fn assert_timed_out(outcome: &Outcome, setting: &str) {
    let Outcome::Failed { reason, timed_out_waiting_for, .. } = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(*timed_out_waiting_for, Some(Awaited::Reply));
    assert!(reason.contains(setting), "{reason}");
}

/// Every one of a run of requests must get its own reply.
#[track_caller]
fn assert_paired(server: &Server) -> Vec<Sent> {
    let requests: Vec<_> = (0..20).map(|at| get(server, &format!("/{at}"))).collect();
    let sent = send_all(server, EngineSettings::default(), &requests);
    for (at, one) in sent.iter().enumerate() {
        assert_eq!(answered(&one.outcome).text().unwrap(), format!("/{at}"));
    }
    sent
}

#[test]
fn a_reply_keeps_its_words_and_the_order_of_its_headers() {
    let outcome =
        outcome_of("HTTP/1.0 404 Gone Fishing\r\nZ: 1\r\na: 2\r\nZ: 3\r\n\r\nuntil the end");
    let response = outcome.response().unwrap();
    assert_eq!(response.status_text.as_deref(), Some("Gone Fishing"));
    let headers: Vec<_> = response.headers.iter().map(|one| (&*one.name, &*one.value)).collect();
    assert_eq!(headers, [("Z", "1"), ("a", "2"), ("Z", "3")]);
    assert_eq!(answered(&outcome).text(), Some("until the end"));
}

#[test]
fn a_connection_is_kept_between_requests() {
    let server = server(|_, stream| {
        let port = stream.peer_addr().unwrap().port();
        put(
            stream,
            format!(
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{port:05}\r\n0\r\n\r\n"
            ),
        )
    });
    let sent = send_all(&server, EngineSettings::default(), &vec![get(&server, "/"); 3]);
    assert_eq!(answered(&sent[0].outcome).bytes, answered(&sent[2].outcome).bytes);
}

#[test]
fn silence_runs_into_the_read_timeout() {
    let server = server(|_, _| true);
    let engine = EngineSettings { read_timeout: SOON, ..Default::default() };
    assert_timed_out(&send(&server, engine, get(&server, "/")), "readTimeout");
}

#[test]
fn a_body_that_is_never_read_runs_into_the_write_timeout() {
    let server = Server::raw(|_stream| sleep(Duration::from_secs(20)));
    let engine = EngineSettings { write_timeout: SOON, ..Default::default() };
    assert_timed_out(&send(&server, engine, upload(&server)), "writeTimeout");
}

#[test]
fn a_dripped_head_is_no_reply_and_a_dripped_body_is_a_broken_one() {
    let server = server(|seen, stream| {
        let end = if seen.path() == "/body" { "\r\n" } else { "Slow: " };
        put(stream, format!("HTTP/1.1 200 OK\r\n{end}"));
        while put(stream, "x") {
            sleep(Duration::from_millis(20));
        }
        false
    });
    let engine = EngineSettings { call_timeout: Duration::from_secs(1), ..Default::default() };
    let sent = send_all(&server, engine, &[get(&server, "/head"), get(&server, "/body")]);
    assert_timed_out(&sent[0].outcome, "callTimeout");
    assert_eq!(
        malformed(&sent[1].outcome),
        (Some(200), "the body did not end within 1s (engine.callTimeout)")
    );
}

#[test]
fn an_endless_body_stops_at_the_bytes_kept() {
    let server = server(|_, stream| {
        put(stream, "HTTP/1.1 200 OK\r\n\r\n");
        while put(stream, [b'x'; 8192]) {}
        false
    });
    let outcome = send(&server, EngineSettings::default(), get(&server, "/"));
    assert_eq!(answered(&outcome).bytes.len(), KEPT);
    assert!(answered(&outcome).wire_length > Some(KEPT));
}

#[test]
fn a_stream_of_events_is_sampled() {
    let start = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n";
    let server = server(move |_, stream| put(stream, start));
    let outcome = send(&server, EngineSettings::default(), get(&server, "/"));
    assert_eq!(answered(&outcome).text(), Some("data: 1\n\n"));
}

#[test]
fn gzip_is_inflated_no_further_than_the_bytes_kept() {
    let reply = |body: &[u8]| {
        outcome_of([b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n", body].concat())
    };
    let mebibyte = gzipped_mebibyte();
    assert_eq!(answered(&reply(mebibyte)).wire_length, None);

    let bomb = reply(&mebibyte.repeat(900));
    assert_eq!(answered(&bomb).bytes.len(), KEPT);
    assert!(answered(&bomb).wire_length.is_some());
    assert!(malformed(&reply(b"not gzip at all")).1.contains("not the gzip"));
}

#[test]
fn garbage_and_cut_or_wrongly_chunked_replies_are_malformed() {
    for (bytes, status, why) in [
        ("SSH-2.0-x\r\n", None, "not HTTP"),
        ("HTTP/1.1 500 Oops\r\nContent-", Some(500), "headers' end"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", Some(200), "body's end"),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
            Some(200),
            "one number",
        ),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nab\r\n", Some(200), "chunks"),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n", Some(200), "chunks"),
        (&"HTTP/1.1 100 Continue\r\n\r\n".repeat(200), None, "interim"),
    ] {
        let outcome = outcome_of(bytes);
        assert_eq!(malformed(&outcome).0, status, "{bytes}");
        assert!(malformed(&outcome).1.contains(why), "{outcome:?}");
    }
    assert!(matches!(
        outcome_of(""),
        Outcome::Failed { connected: true, timed_out_waiting_for: None, .. }
    ));
}

#[test]
fn many_headers_are_read_and_huge_ones_refused_with_their_status() {
    let with = |headers: String| outcome_of(format!("HTTP/1.1 200 OK\r\n{headers}\r\nok"));
    assert_eq!(with("A: b\r\n".repeat(500)).response().unwrap().headers.len(), 500);
    assert_eq!(malformed(&with("A: b\r\n".repeat(5000))).0, Some(200));
    assert_eq!(malformed(&with(format!("A: {}\r\n", "b".repeat(4 << 20)))).0, Some(200));
}

#[test]
fn interim_replies_are_passed_over() {
    assert_paired(&server(|seen, stream| {
        put(stream, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n");
        put(stream, echo(seen))
    }));
}

#[test]
fn a_request_on_a_connection_closed_unannounced_is_sent_again() {
    let server = Server::raw(|mut stream| {
        let seen = Seen::read(&mut BufReader::new(&stream));
        put(&mut stream, seen.as_ref().map(echo).unwrap_or_default());
        let _ = stream.read(&mut [0]);
    });
    assert!(assert_paired(&server)[1].resent);
}

#[test]
fn connections_are_kept_again_once_a_server_has_stopped_dropping_them() {
    let server = server(|seen, stream| {
        let port = stream.peer_addr().unwrap().port();
        seen.path() != "/drop"
            && put(stream, format!("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n{port:05}"))
    });
    let dropped = ["/", "/drop"].repeat(3).into_iter().chain(["/"; 600]);
    let requests: Vec<_> = dropped.map(|path| get(&server, path)).collect();
    let sent = send_all(&server, EngineSettings::default(), &requests);
    let is_kept =
        |at: usize| answered(&sent[at].outcome).bytes == answered(&sent[at + 1].outcome).bytes;
    assert!(!is_kept(10));
    assert!(is_kept(600));
}

#[test]
fn a_second_reply_never_answers_the_next_request() {
    assert_paired(&server(|seen, stream| put(stream, echo(seen).repeat(2))));
}

#[test]
fn bytes_past_a_replys_end_are_not_blamed_on_the_next_request() {
    assert_paired(&Server::raw(|mut stream| {
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        let mut late = "";
        while let Some(seen) = Seen::read(&mut reader) {
            put(&mut stream, format!("{late}{}", echo(&seen)));
            late = "{\"late\": true}";
        }
    }));
}

#[test]
fn an_early_refusal_of_a_large_body_is_heard() {
    let server = Server::raw(|mut stream| {
        let _ = stream.read(&mut [0; 100]);
        put(&mut stream, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n");
        sleep(Duration::from_secs(20));
    });
    assert_eq!(send(&server, EngineSettings::default(), upload(&server)).status(), Some(413));
}

#[test]
fn redirects_are_followed_on_request_and_only_within_the_origin() {
    let elsewhere = Server::start(|_| Reply::empty(200));
    let away = elsewhere.url.clone();
    let server = Server::start(move |seen| match seen.path() {
        "/near" => Reply::empty(302).header("Location", "there"),
        "/far" => Reply::empty(307).header("Location", &away),
        "/round" => Reply::empty(302).header("Location", "/round"),
        _ => Reply::empty(200),
    });
    let requests = ["/near", "/far", "/round"].map(|path| get(&server, path));
    let statuses = |follow_redirects| {
        let sent =
            send_all(&server, EngineSettings { follow_redirects, ..Default::default() }, &requests);
        sent.iter().filter_map(|one| one.outcome.status()).collect::<Vec<_>>()
    };
    assert_eq!(statuses(false), [302, 307, 302]);
    assert_eq!(statuses(true), [200, 307, 302]);
    assert!(elsewhere.seen().is_empty());
}

//! A reply's status line and headers.
//!
//! awc loses the reason phrase and the order of headers, and gives up on heads that curl and
//! browsers read. So the head is read here, and awc is told only how the body is framed.

use std::borrow::Cow;
use std::mem::MaybeUninit;

use httparse::{ParserConfig, Status};

use crate::exchange::{Header, Response};

const LARGEST: usize = 256 << 10;
const MOST_HEADERS: usize = 1000;

pub enum Parsed {
    /// With the number of bytes that it took.
    Whole(Response, usize),
    /// With the status, if that much has come.
    Partial(Option<u16>),
    Broken(Option<u16>, String),
}

pub fn parse(bytes: &[u8]) -> Parsed {
    let mut room = [const { MaybeUninit::uninit() }; MOST_HEADERS];
    let mut head = httparse::Response::new(&mut []);
    let parsed = ParserConfig::default()
        .allow_spaces_after_header_name_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .allow_multiple_spaces_in_response_status_delimiters(true)
        .ignore_invalid_headers_in_responses(true)
        .parse_response_with_uninit_headers(&mut head, bytes, &mut room);
    let status = head.code.filter(|code| *code >= 100);
    let why = match parsed {
        Ok(Status::Complete(length)) if status.is_some() => {
            return Parsed::Whole(response(&head), length);
        }
        Ok(Status::Partial) if bytes.len() < LARGEST => return Parsed::Partial(status),
        Ok(Status::Partial) => format!("the headers are larger than {} KiB", LARGEST >> 10),
        Err(httparse::Error::TooManyHeaders) => format!("there are over {MOST_HEADERS} headers"),
        Err(error) if status.is_some() => format!("the headers are not HTTP: {error}"),
        _ => {
            let start = String::from_utf8_lossy(&bytes[..bytes.len().min(40)]);
            format!("the reply is not HTTP; it starts with {start:?}")
        }
    };
    Parsed::Broken(status, why)
}

fn response(head: &httparse::Response) -> Response {
    let headers = head.headers.iter().map(|header| Header {
        name: header.name.to_owned().into(),
        value: match str::from_utf8(header.value) {
            Ok(value) => value.to_owned(),
            Err(_) => String::from_utf8_lossy(header.value).into_owned(),
        },
    });
    Response {
        status: head.code,
        status_text: match head.reason {
            None | Some("") => None,
            Some("OK") => Some(Cow::Borrowed("OK")),
            Some(reason) => Some(reason.to_owned().into()),
        },
        protocol: Some(if head.version == Some(0) { "HTTP/1.0" } else { "HTTP/1.1" }.into()),
        headers: headers.collect(),
        body: None,
    }
}

/// Where the body ends, and whether the connection outlives it.
#[derive(Clone, Copy, Default)]
pub struct Framing {
    pub length: Option<usize>,
    pub chunked: bool,
    pub closes: bool,
}

impl Framing {
    pub fn of(response: &Response, to_head: bool) -> Result<Self, String> {
        let closes = response.protocol.as_deref() == Some("HTTP/1.0");
        let mut framing = Self { closes, ..Self::default() };
        let mut is_coded = false;
        for Header { name, value } in &response.headers {
            let has =
                |word: &str| value.split(',').any(|one| one.trim().eq_ignore_ascii_case(word));
            if name.eq_ignore_ascii_case("content-length") {
                let length = value.parse().ok();
                if length.is_none() || framing.length.is_some_and(|first| Some(first) != length) {
                    return Err("Content-Length is not one number".to_owned());
                }
                framing.length = length;
            } else if name.eq_ignore_ascii_case("transfer-encoding") {
                (framing.chunked, is_coded) = (framing.chunked || has("chunked"), !has("identity"));
            } else if name.eq_ignore_ascii_case("connection") {
                framing.closes = has("close") || framing.closes && !has("keep-alive");
            }
        }
        if to_head || matches!(response.status, Some(101 | 204 | 304)) {
            let closes = framing.closes || response.status == Some(101);
            return Ok(Self { length: Some(0), chunked: false, closes });
        }
        Ok(Self { length: framing.length.filter(|_| !is_coded), ..framing })
    }

    /// The shortest head that says the same.
    pub fn write(&self, to: &mut Vec<u8>) {
        use std::io::Write;

        to.extend_from_slice(b"HTTP/1.1 200\r\n");
        if let Some(length) = self.length {
            write!(to, "content-length:{length}\r\n").expect("a vector takes every byte");
        }
        if self.chunked {
            to.extend_from_slice(b"transfer-encoding:chunked\r\n");
        }
        if self.closes {
            to.extend_from_slice(b"connection:close\r\n");
        }
        to.extend_from_slice(b"\r\n");
    }
}

//! A reply's body, of which only so much is kept.

use std::io::{self, Read};

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use crate::exchange::{Body, Header, Response};

pub struct Received {
    kept: Vec<u8>,
    seen: usize,
    most: usize,
}

impl Received {
    pub fn new(most: usize) -> Self {
        Self { kept: Vec::new(), seen: 0, most }
    }

    /// Whether more is wanted.
    pub fn add(&mut self, chunk: &[u8]) -> bool {
        self.seen += chunk.len();
        self.kept.extend_from_slice(&chunk[..chunk.len().min(self.most - self.kept.len())]);
        self.seen <= self.most
    }

    /// Puts the body into the response, inflated. The error says why it could not be inflated.
    pub fn finish(
        mut self,
        response: &mut Response,
        declared_length: Option<usize>,
        ended: bool,
    ) -> Result<(), String> {
        if self.seen == 0 && ended {
            return Ok(());
        }
        let mut whole = ended && self.seen <= self.most;
        let mut length = declared_length.filter(|_| self.seen > self.most).unwrap_or(self.seen);
        let mut result = Ok(());
        for coding in codings(&response.headers).iter().rev() {
            let mut plain = Vec::new();
            match inflate(coding, &self.kept, self.most as u64 + 1, &mut plain) {
                Some(Err(error)) if whole => {
                    result = Err(format!("the body is not the {coding} that it claims: {error}"));
                    break;
                }
                Some(_) => {
                    whole &= plain.len() <= self.most;
                    length = length.max(plain.len());
                    plain.truncate(self.most);
                    self.kept = plain;
                }
                // Bytes that we cannot read must not be judged as if they were the content.
                None => {
                    whole = false;
                    break;
                }
            }
        }
        response.body = (!self.kept.is_empty() || !whole).then(|| Body {
            media_type: Header::find(&response.headers, "content-type").unwrap_or_default().into(),
            bytes: self.kept.into(),
            wire_length: (!whole).then_some(length),
        });
        result
    }
}

/// In the order that they were applied. Any other word, such as a charset, codes nothing.
fn codings(headers: &[Header]) -> Vec<&'static str> {
    const MOST: usize = 4;
    const REGISTERED: [&str; 12] = [
        "gzip",
        "x-gzip",
        "deflate",
        "br",
        "zstd",
        "compress",
        "x-compress",
        "dcb",
        "dcz",
        "exi",
        "aes128gcm",
        "pack200-gzip",
    ];
    let lines =
        Header::all(headers, "content-encoding").chain(Header::all(headers, "transfer-encoding"));
    let known = |word: &str| REGISTERED.into_iter().find(|it| it.eq_ignore_ascii_case(word.trim()));
    let codings: Vec<_> = lines.flat_map(|line| line.split(',')).filter_map(known).collect();
    if codings.len() > MOST { vec!["too many"] } else { codings }
}

fn inflate(encoding: &str, bytes: &[u8], most: u64, to: &mut Vec<u8>) -> Option<io::Result<usize>> {
    let is_zlib = bytes.first().is_some_and(|first| first & 0x0f == 8);
    let decoder: Box<dyn Read> = match encoding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(bytes)),
        "deflate" if is_zlib => Box::new(ZlibDecoder::new(bytes)),
        "deflate" => Box::new(DeflateDecoder::new(bytes)),
        _ => return None,
    };
    Some(decoder.take(most).read_to_end(to))
}

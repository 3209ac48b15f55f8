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
        let encoding = Header::find(&response.headers, "content-encoding");
        if let Some(encoding) = encoding.map(str::to_ascii_lowercase) {
            let mut plain = Vec::new();
            match inflate(&encoding, &self.kept, self.most as u64 + 1, &mut plain) {
                Some(Err(error)) if whole => {
                    result = Err(format!("the body is not the {encoding} that it claims: {error}"));
                }
                Some(_) => {
                    whole &= plain.len() <= self.most;
                    length = length.max(plain.len());
                    plain.truncate(self.most);
                    self.kept = plain;
                }
                // Bytes that we cannot read must not be judged as if they were the content.
                None => whole &= !matches!(&*encoding, "br" | "zstd" | "compress"),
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

//! Small real files, for uploads.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::archives::{docx, gzip, tar, xlsx, zip};
use super::formats::fresh_word;
use crate::feedback::quoted_words;
use crate::names::{Spelling, has_id_word};
use crate::wire::Upload;

/// The side of a picture, in pixels.
const SIDE: u8 = 16;
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

pub struct FileKind {
    pub media_type: &'static str,
    pub extension: &'static str,
    /// Words that ask for it, in a media type, a name or a description.
    clues: &'static str,
    /// Takes a word to put in the file, so that no two are the same.
    pub make: fn(&str) -> Vec<u8>,
}

const fn kind(
    media_type: &'static str,
    extension: &'static str,
    clues: &'static str,
    make: fn(&str) -> Vec<u8>,
) -> FileKind {
    FileKind { media_type, extension, clues, make }
}

/// Particular kinds come before the general ones, and plain text is last.
static KINDS: [FileKind; 20] = [
    kind("image/png", "png", "png", png),
    kind("image/jpeg", "jpg", "jpeg jpg", jpeg),
    kind("image/gif", "gif", "gif", gif),
    kind("image/svg+xml", "svg", "svg", svg),
    kind("application/pdf", "pdf", "pdf", pdf),
    kind(XLSX, "xlsx", "xlsx excel spreadsheet spreadsheetml", xlsx),
    kind(DOCX, "docx", "docx wordprocessingml", docx),
    kind("application/gzip", "tar.gz", "tgz tarball gzip gz", |word| gzip(&tar(word))),
    kind("application/x-tar", "tar", "tar", tar),
    kind("application/zip", "zip", "zip archive", |word| zip(&[(&format!("{word}.txt"), word)])),
    kind("text/csv", "csv", "csv", |word| table(&["id", "name"], word)),
    kind("text/calendar", "ics", "ics ical icalendar calendar", calendar),
    kind("application/json", "json", "json jsonl", |word| format!(r#"{{"name":"{word}"}}"#).into()),
    kind("application/xml", "xml", "xml", |word| format!("<name>{word}</name>").into()),
    kind("application/yaml", "yaml", "yaml yml", |word| format!("name: {word}\n").into()),
    kind("text/markdown", "md", "markdown md", |word| format!("# {word}\n").into()),
    kind("text/html", "html", "html", |word| format!("<!doctype html><p>{word}</p>").into()),
    kind("audio/wav", "wav", "wav audio", wav),
    kind("image/png", "png", "image images photo picture avatar logo icon thumbnail", png),
    kind("text/plain", "txt", "plain txt", text),
];

impl FileKind {
    pub fn plain_text() -> &'static Self {
        &KINDS[KINDS.len() - 1]
    }

    pub fn any(rng: &mut fastrand::Rng) -> &'static Self {
        &KINDS[rng.usize(..KINDS.len())]
    }

    pub fn with_extension(extension: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.extension == extension)
    }

    /// A new file, as a test case holds it. A table has the columns that its description quotes.
    pub fn upload(
        &self,
        media_type: Option<&str>,
        description: &str,
        rng: &mut fastrand::Rng,
    ) -> String {
        let word = fresh_word(rng);
        let is_table = self.extension == "csv" && description.contains("column");
        let columns: Vec<_> = quoted_words(if is_table { description } else { "" }).collect();
        let bytes = if columns.is_empty() { (self.make)(&word) } else { table(&columns, &word) };
        let (media_type, name) =
            (media_type.unwrap_or(self.media_type), format!("{word}.{}", self.extension));
        Upload { media_type, name: Some(&name), bytes }.to_text()
    }

    pub fn in_base64(&self, rng: &mut fastrand::Rng) -> String {
        BASE64_STANDARD.encode((self.make)(&fresh_word(rng)))
    }

    pub fn asked_for_by(text: &str) -> Option<&'static Self> {
        let text = Spelling::of(text);
        let asks = |clue| text.words().any(|word| word == clue);
        KINDS.iter().find(|kind| kind.clues.split(' ').any(asks))
    }
}

fn text(word: &str) -> Vec<u8> {
    format!("{word}\n").into()
}

fn table(columns: &[&str], word: &str) -> Vec<u8> {
    let cell = |column: &&str| match column {
        // An import may overwrite the record that has the id.
        _ if has_id_word(column) => "1999999973".to_owned(),
        _ if column.contains("mail") => format!("{word}@example.com"),
        _ => word.to_owned(),
    };
    let row: Vec<_> = columns.iter().map(cell).collect();
    format!("{}\r\n{}\r\n", columns.join(","), row.join(",")).into()
}

/// RFC 5545, with one event.
fn calendar(word: &str) -> Vec<u8> {
    let event =
        format!("UID:{word}\nDTSTAMP:20250101T090000Z\nDTSTART:20360101T090000Z\nSUMMARY:{word}");
    let head = "VERSION:2.0\nPRODID:-//restest//EN";
    let lines =
        format!("BEGIN:VCALENDAR\n{head}\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n");
    lines.replace('\n', "\r\n").into()
}

fn svg(word: &str) -> Vec<u8> {
    let size = format!(r#"width="{SIDE}" height="{SIDE}""#);
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size}><title>{word}</title></svg>"#).into()
}

/// A grey square, with the word as a comment.
fn png(word: &str) -> Vec<u8> {
    static PIXELS: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
        let row = [&[0][..], &[128; 3 * SIDE as usize]].concat();
        let mut packed = ZlibEncoder::new(Vec::new(), Compression::fast());
        let written = packed.write_all(&row.repeat(SIDE.into())).and_then(|()| packed.finish());
        written.expect("memory can be written to")
    });
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    let chunks: [(&[u8], &[u8]); 4] = [
        (b"IHDR", &[0, 0, 0, SIDE, 0, 0, 0, SIDE, 8, 2, 0, 0, 0]),
        (b"tEXt", &[b"Comment\0", word.as_bytes()].concat()),
        (b"IDAT", &PIXELS),
        (b"IEND", &[]),
    ];
    for (name, data) in chunks {
        let named = [name, data].concat();
        file.extend((data.len() as u32).to_be_bytes());
        file.extend(&named);
        file.extend(crc32fast::hash(&named).to_be_bytes());
    }
    file
}

/// A grey square. Each Huffman table has one code, a zero bit, so a block is two zero bits.
fn jpeg(word: &str) -> Vec<u8> {
    let huffman = |class: u8| [&[class, 1][..], &[0; 16]].concat();
    let segments: [(u8, &[u8]); 7] = [
        (0xe0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"),
        (0xfe, word.as_bytes()),
        (0xdb, &[&[0][..], &[1; 64]].concat()),
        (0xc0, &[8, 0, SIDE, 0, SIDE, 1, 1, 0x11, 0]),
        (0xc4, &huffman(0x00)),
        (0xc4, &huffman(0x10)),
        (0xda, &[1, 1, 0, 0, 63, 0]),
    ];
    let mut file = vec![0xff, 0xd8];
    for (marker, data) in segments {
        file.extend([0xff, marker]);
        file.extend((data.len() as u16 + 2).to_be_bytes());
        file.extend(data);
    }
    file.extend([0, 0xff, 0xd9]);
    file
}

/// One black pixel.
fn gif(word: &str) -> Vec<u8> {
    let screen = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff";
    let picture = b"\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
    [screen, &[b'!', 0xfe, word.len() as u8][..], word.as_bytes(), picture].concat()
}

/// One page that shows the word.
fn pdf(word: &str) -> Vec<u8> {
    let content = format!("BT /F1 12 Tf 20 50 Td ({word}) Tj ET");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Contents 4 0 R \
         /Resources << /Font << /F1 5 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ];
    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let start = file.len();
    format!("{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n")
        .into()
}

/// A tenth of a second, at 8,000 one-byte samples a second.
fn wav(word: &str) -> Vec<u8> {
    let samples: Vec<u8> = word.bytes().cycle().take(800).collect();
    let length = |more: usize| ((samples.len() + more) as u32).to_le_bytes();
    let format = b"WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data";
    [&b"RIFF"[..], &length(36), format, &length(0), &samples].concat()
}

//! Small files that hold other files.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

const OFFICE: &str = "http://schemas.openxmlformats.org";

/// Stored as they are.
pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let length = |bytes: &[u8]| (bytes.len() as u32).to_le_bytes();
    let (mut entries, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in files.iter().map(|(name, it)| (name.as_bytes(), it.as_bytes())) {
        // The version needed, no flags, no compression, midnight on the first day of 1980.
        let about = [
            &[10, 0, 0, 0, 0, 0, 0, 0, 0x21, 0][..],
            &crc32fast::hash(content).to_le_bytes(),
            &length(content),
            &length(content),
            &length(name),
        ]
        .concat();
        directory
            .extend([&b"PK\x01\x02\x0a\0"[..], &about, &[0; 10], &length(&entries), name].concat());
        entries.extend([&b"PK\x03\x04"[..], &about, name, content].concat());
    }
    let count = (files.len() as u16).to_le_bytes();
    let end = [
        &b"PK\x05\x06\0\0\0\0"[..],
        &count,
        &count,
        &length(&directory),
        &length(&entries),
        &[0; 2],
    ]
    .concat();
    [entries, directory, end].concat()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(content).and_then(|()| packed.finish()).expect("memory can be written to")
}

/// One text file, in the ustar format: a header, a block of content, and two empty blocks.
pub fn tar(word: &str) -> Vec<u8> {
    let mut file = vec![0; 2048];
    let mut put = |at: usize, text: &str| file[at..][..text.len()].copy_from_slice(text.as_bytes());
    put(0, &format!("{word}.txt"));
    put(100, &format!("0000644\x000000000\x000000000\0{:011o}\0{:011o}\0{:8}0", word.len(), 0, ""));
    put(257, "ustar\x0000");
    put(512, word);
    let sum: u32 = file[..512].iter().map(|&byte| u32::from(byte)).sum();
    file[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    file
}

/// A sheet with a heading and one row.
pub fn xlsx(word: &str) -> Vec<u8> {
    let space = format!(r#"xmlns="{OFFICE}/spreadsheetml/2006/main""#);
    let row = |text| format!(r#"<row><c t="inlineStr"><is><t>{text}</t></is></c></row>"#);
    let sheet = format!(
        "<worksheet {space}><sheetData>{}{}</sheetData></worksheet>",
        row("name"),
        row(word)
    );
    let book = format!(
        r#"<workbook {space} xmlns:r="{OFFICE}/officeDocument/2006/relationships"><sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>"#
    );
    let types =
        [("xl/workbook.xml", "spreadsheetml.sheet.main"), ("xl/a.xml", "spreadsheetml.worksheet")];
    zip(&[
        ("[Content_Types].xml", &content_types(&types)),
        ("_rels/.rels", &relationship("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", &book),
        ("xl/_rels/workbook.xml.rels", &relationship("worksheet", "a.xml")),
        ("xl/a.xml", &sheet),
    ])
}

/// One paragraph.
pub fn docx(word: &str) -> Vec<u8> {
    let text = format!(
        r#"<document xmlns="{OFFICE}/wordprocessingml/2006/main"><body><p><r><t>{word}</t></r></p></body></document>"#
    );
    zip(&[
        (
            "[Content_Types].xml",
            &content_types(&[("word/document.xml", "wordprocessingml.document.main")]),
        ),
        ("_rels/.rels", &relationship("officeDocument", "word/document.xml")),
        ("word/document.xml", &text),
    ])
}

fn content_types(parts: &[(&str, &str)]) -> String {
    const TYPE: &str = "application/vnd.openxmlformats";
    let part = |(name, kind): &(&str, &str)| {
        format!(r#"<Override PartName="/{name}" ContentType="{TYPE}-officedocument.{kind}+xml"/>"#)
    };
    format!(
        r#"<Types xmlns="{OFFICE}/package/2006/content-types"><Default Extension="rels" ContentType="{TYPE}-package.relationships+xml"/>{}</Types>"#,
        parts.iter().map(part).collect::<String>()
    )
}

fn relationship(kind: &str, target: &str) -> String {
    format!(
        r#"<Relationships xmlns="{OFFICE}/package/2006/relationships"><Relationship Id="a" Type="{OFFICE}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
    )
}

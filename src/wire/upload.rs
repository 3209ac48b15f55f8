//! A file as a value of a test case.

use base64::prelude::{BASE64_STANDARD, Engine};

/// In a test case it is a string, `data:image/png;name=a.png;base64,...`, whose name is optional.
pub struct Upload<'a> {
    pub media_type: &'a str,
    pub name: Option<&'a str>,
    pub bytes: Vec<u8>,
}

impl<'a> Upload<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (about, encoded) = text.strip_prefix("data:")?.split_once(";base64,")?;
        let named = about.split_once(";name=");
        let (media_type, name) = named.map_or((about, None), |(of, name)| (of, Some(name)));
        Some(Self { media_type, name, bytes: BASE64_STANDARD.decode(encoded).ok()? })
    }

    pub fn to_text(&self) -> String {
        let name = self.name.map(|name| format!(";name={name}")).unwrap_or_default();
        format!("data:{}{name};base64,{}", self.media_type, BASE64_STANDARD.encode(&self.bytes))
    }
}

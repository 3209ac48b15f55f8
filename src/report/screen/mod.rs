//! What a person is shown. Nothing here prints: it gives text, which `anstream` writes or strips.

mod complaints;
mod live;
mod opening;
mod safety;
mod scope;
mod summary;
mod taught;

use std::fmt::{Display, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
pub use complaints::complaints;
pub use live::{Live, progress};
pub use opening::{opening, project_in_use};
pub use safety::{harm, held_back, left_behind};
pub use scope::merged;
pub use summary::{files, summary};
pub use taught::taught_in_words;

use crate::checks::Severity;
use crate::text::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

/// Styled lines. Everything passes [`printable`] on its way in, so no caller can forget to.
#[derive(Default)]
pub struct Lines(pub String);

impl Lines {
    /// Starts or continues a line.
    pub fn part(&mut self, style: Style, text: impl Display) -> &mut Self {
        let _ = write!(self.0, "{style}{}{style:#}", printable(&text.to_string()));
        self
    }

    /// Ends a line.
    pub fn styled(&mut self, style: Style, text: impl Display) {
        self.part(style, text).0.push('\n');
    }

    pub fn line(&mut self, text: impl Display) {
        self.styled(PLAIN, text);
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    /// An indented line for each of the first few items, then how many are left.
    pub fn some(&mut self, most: usize, items: impl IntoIterator<Item = impl Display>) {
        let mut items = items.into_iter();
        items.by_ref().take(most).for_each(|item| self.line(clipped(&format!("  {item}"), 240)));
        match items.count() {
            0 => {}
            left => self.styled(DIM, format!("  and {left} more")),
        }
    }

    fn severity(&mut self, severity: Severity) -> &mut Self {
        match severity {
            Severity::Error => self.part(RED, "error  "),
            Severity::Warning => self.part(YELLOW, "warning"),
        }
    }
}

/// A line for standard error.
pub fn complaint(text: &str) -> String {
    format!("restest: {}\n", printable(text))
}

/// `1 reply`, `1,204 replies`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    match noun.strip_suffix("ly") {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}lies", grouped(count)),
        None => format!("{} {noun}s", grouped(count)),
    }
}

pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A length of time, to about three figures.
pub fn rounded(length: Duration) -> String {
    let seconds = length.as_secs();
    match length.as_millis() {
        ..10 => format!("{:.1}ms", length.as_secs_f64() * 1000.0),
        millis @ 10..1000 => format!("{millis}ms"),
        1000..100_000 => format!("{:.1}s", length.as_secs_f64()),
        100_000..3_600_000 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `a, b, c and 4 more`.
pub fn few(most: usize, names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let named: Vec<String> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    match names.count() {
        0 => named.join(", "),
        left => format!("{} and {left} more", named.join(", ")),
    }
}

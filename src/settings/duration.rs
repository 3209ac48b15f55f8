//! Lengths of time as people write them: `500ms`, `30s`, `5m`, `2h`, `30` or `PT1M30S`.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// A century. Sums of such lengths cannot overflow a clock.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Reads a length of time of zero or more whole milliseconds.
pub fn parse(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_ascii_lowercase();
    let is_vague = |unit: &str| unit.starts_with("mo") || unit.starts_with('y');
    let duration = if text.starts_with('p') {
        let span = text
            .parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        span.and_then(Duration::try_from).ok()
    } else if text.ends_with(|last: char| last.is_ascii_digit()) {
        humantime::parse_duration(&(text + "s")).ok()
    } else {
        let has_vague_unit = text.split(|letter: char| !letter.is_alphabetic()).any(is_vague);
        humantime::parse_duration(&text).ok().filter(|_| !has_vague_unit)
    };
    duration
        .filter(|duration| *duration <= LONGEST)
        .filter(|duration| duration.subsec_nanos() % 1_000_000 == 0)
        .ok_or_else(|| {
            "expected a length of time in whole milliseconds, such as 500ms, 30s, 5m, 2h or PT1M30S"
                .to_owned()
        })
}

/// Writes a length of time in the largest unit that holds it exactly.
pub fn show(duration: Duration) -> String {
    match duration.as_millis() {
        0 => "0s".to_owned(),
        millis if millis % 3_600_000 == 0 => format!("{}h", millis / 3_600_000),
        millis if millis % 60_000 == 0 => format!("{}m", millis / 60_000),
        millis if millis % 1000 == 0 => format!("{}s", millis / 1000),
        millis => format!("{millis}ms"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_and_shown_in_its_largest_unit() {
        for (written, shown) in [
            ("500ms", "500ms"),
            ("0", "0s"),
            ("30", "30s"),
            ("1.5", "1500ms"),
            ("60s", "1m"),
            ("5M", "5m"),
            ("1h 30m", "90m"),
            ("PT1M30S", "90s"),
            ("P1D", "24h"),
        ] {
            assert_eq!(parse(written).map(show).as_deref(), Ok(shown), "{written}");
        }
    }

    #[test]
    fn negative_vague_and_too_fine_lengths_are_refused() {
        for written in ["", "-1s", "soon", "1 month", "PT0.0001S", "99999999999999999999h"] {
            assert!(parse(written).is_err(), "{written}");
        }
    }
}

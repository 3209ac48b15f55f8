//! A report's step as an exchange again, so that the checks' own ways of reading one apply.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::model::Gap;
use crate::exchange::{Exchange, Interaction, Outcome, Response};
use crate::report::model::StepRow;

/// A step that is known only as the way a resource was made was accepted.
pub fn exchange(step: &StepRow) -> Result<Arc<Exchange>, Gap> {
    let name = &step.test_case.operation;
    let accepted = Outcome::Answered(Response { status: Some(200), ..Response::default() });
    let mut interaction = Interaction {
        id: step.test_case.id,
        sent_at: jiff::Timestamp::UNIX_EPOCH,
        elapsed: Duration::ZERO,
        test_case: step.test_case.clone(),
        request: step.request.clone().ok_or(format!("the report lacks the request of {name}"))?,
        outcome: step.outcome.clone().unwrap_or(accepted),
        resent: false,
    };
    if let Outcome::Answered(Response { body: Some(cut), .. }) = &mut interaction.outcome
        && let Some(json) = cut.wire_length.and(cut.text()).and_then(whole_members)
    {
        (cut.bytes, cut.wire_length) = (json.to_string().into(), None);
    }
    Ok(Arc::new(Exchange::new(interaction, Default::default())))
}

/// What JSON that was cut short holds before its last comma.
fn whole_members(json: &str) -> Option<Value> {
    let (mut closers, mut last) = (String::new(), None);
    let (mut is_in_text, mut is_escaped) = (false, false);
    for (at, letter) in json.char_indices() {
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '"' => is_in_text = !is_in_text,
            _ if is_in_text => is_escaped = letter == '\\',
            '{' => closers.push('}'),
            '[' => closers.push(']'),
            '}' | ']' => _ = closers.pop(),
            ',' => last = Some((at, closers.clone())),
            _ => {}
        }
    }
    let (end, closers) = last?;
    serde_json::from_str(&json[..end].chars().chain(closers.chars().rev()).collect::<String>()).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_that_was_cut_keeps_its_whole_members() {
        let cut = r#"{"items": [{"id": 1, "note": "a \"}, b"}, {"id": 2, "note": "c, d"#;
        let expected = json!({"items": [{"id": 1, "note": "a \"}, b"}, {"id": 2}]});
        assert_eq!(whole_members(cut), Some(expected));
        assert_eq!(whole_members("<html>"), None);
    }
}

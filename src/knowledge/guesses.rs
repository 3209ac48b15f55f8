//! Words worth trying in a field whose closed list the document does not give.

use fastrand::Rng;

use super::want::subject;
use crate::document::Operation;
use crate::exchange::Place;
use crate::names::Words;
use crate::schema::Shape;

/// Words in the name of a field or of its thing, and values that such fields commonly take.
const CUSTOMARY: &[(&[&str], &[&str])] = &[
    (&["format", "type", "encoding", "extension"], &["json", "text", "default", "string", "csv"]),
    (&["state", "status"], &["active", "open", "pending", "closed", "success", "enabled"]),
    (&["role", "permission", "access", "scope"], &["read", "write", "admin", "user", "all"]),
    (&["visibility", "privacy"], &["public", "private"]),
    (&["order", "direction", "sort"], &["asc", "desc", "id", "name"]),
    (&["interval", "duration", "period", "ttl", "timeout"], &["1h", "24h", "PT1H", "3600", "day"]),
    (&["priority", "level", "severity"], &["low", "high", "info", "medium"]),
    (&["reaction", "emoji", "vote"], &["+1", "heart", "like", "up"]),
    (&["branch", "ref"], &["main", "master", "HEAD"]),
    (&["algorithm", "digest"], &["sha256", "hmac-sha256", "SHA256", "HS256", "RS256"]),
    (&["mode", "kind", "strategy"], &["default", "auto", "manual"]),
];

pub fn guess(operation: &Operation, place: &Place, shape: &Shape, rng: &mut Rng) -> Option<String> {
    let parameter = operation.parameters.iter().find(|one| *one.name == *place.name());
    let description = parameter.and_then(|one| one.description.as_deref());
    let description = description.or(shape.description.as_deref()).unwrap_or_default();
    let instances = ["e.g. ", "for example ", "such as "]
        .into_iter()
        .filter_map(|lead| description.split_once(lead)?.1.split([' ', ',', ')']).next());
    let quoted = description
        .split(['`', '"', '“', '”'])
        .skip(1)
        .step_by(2)
        .chain(instances.filter(|word| word.starts_with(char::is_alphanumeric)));
    let mut words: Vec<&str> =
        quoted.filter(|word| (1..40).contains(&word.len()) && !word.contains(' ')).collect();
    if words.is_empty() || rng.f32() < 0.2 {
        let (name, subject) = (Words::of(place.name()), subject(operation));
        let row = |words: &Words| CUSTOMARY.iter().find(|(names, _)| names.contains(&words.last()));
        let values = row(&name).or_else(|| row(&subject)).map_or(&[][..], |(_, values)| values);
        // The first of a row is the commonest.
        words.extend(values.iter().chain(std::iter::repeat_n(values.first(), 3).flatten()));
    }
    rng.choice(words).map(str::to_owned)
}

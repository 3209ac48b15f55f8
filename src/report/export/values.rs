//! What stands in a test for each recorded value: one made up anew, or one from a new reply.

use std::ops::Range;

use heck::ToSnakeCase;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::builder::Builder;
use super::model::*;
use crate::auth::MASK;
use crate::checks::expected::Record;
use crate::checks::expected::values::moment;
use crate::checks::names_a_resource;
use crate::checks::rules::compare::text_of;
use crate::document::Location;
use crate::exchange::{Derivation, Exchange, Id, Origin, Place, Spot};
use crate::report::write_up::USUAL_PASSWORD;

/// So many characters of a fresh value are made anew. A shorter text may turn up by chance.
const UNIQUE: usize = 6;
/// A text from a reply that is so long is known again inside others.
const UNMISTAKABLE: usize = 16;
const LONG_TEXT: usize = 200;
const LONGEST_UNIT: usize = 16;
/// A text that was made long by repeating a name needs no more of it made anew.
const MOST_PARTS: usize = 200;
const LONGEST_NAME: usize = 30;

#[derive(Default)]
pub struct Values {
    names: FxHashSet<String>,
    /// Recorded values, and what stands for each wherever it is all of a value.
    wholes: Vec<(Value, Data)>,
    /// The same for texts that are replaced inside others.
    pieces: Vec<(String, Text)>,
    /// Each step's places whose value is fresh or derived.
    bound: FxHashMap<Id, Vec<Bound>>,
    /// The beginnings of addresses that are known to name nothing of anybody else's.
    pub cleared: Vec<String>,
}

#[derive(Clone)]
pub struct Bound {
    pub place: Place,
    pub recorded: Value,
    pub data: Data,
    /// It names nothing that the test did not make.
    pub is_own: bool,
}

impl Values {
    /// Another way to the bug has resources of its own.
    pub fn forget(&mut self) {
        *self = Self { names: std::mem::take(&mut self.names), ..Self::default() };
    }

    pub fn bound(&self, step: Id) -> &[Bound] {
        self.bound.get(&step).map_or(&[], Vec::as_slice)
    }

    /// It has an underscore, which keywords and the helpers' variables have not.
    fn name(&mut self, hint: &str) -> String {
        let mut stem = hint.to_snake_case();
        stem.retain(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        stem.truncate(LONGEST_NAME);
        if !stem.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            stem.insert_str(0, "value");
        }
        let plain = Some(stem.clone()).filter(|it| it.contains('_') && it != PAGE_SIZE);
        let mut names = plain.into_iter().chain((1..).map(|number| format!("{stem}_{number}")));
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    /// A recorded text, with all that is new in this run of the test put in.
    pub fn text(&self, mut rest: &str) -> Text {
        let mut text = Text::default();
        let next = |rest: &str| {
            let found = self.pieces.iter().filter_map(|it| Some((rest.find(&it.0)?, it)));
            found.min_by_key(|(at, (old, _))| (*at, usize::MAX - old.len()))
        };
        while let Some((at, (old, new))) = next(rest).filter(|_| text.0.len() < MOST_PARTS) {
            text.append(abridged(&rest[..at]));
            text.append(new.clone());
            rest = &rest[at + old.len()..];
        }
        text.append(abridged(rest));
        text
    }

    /// What a step sends at a place, given what it sent in the run.
    pub fn data(&self, step: Id, place: Option<&Place>, recorded: &Value) -> Data {
        let is_it = |it: &&Bound| Some(&it.place) == place && it.recorded == *recorded;
        if let Some(bound) = self.bound(step).iter().find(is_it) {
            return bound.data.clone();
        }
        match recorded {
            Value::Array(items) => {
                let below = place.map(Place::items);
                Data::Array(items.iter().map(|it| self.data(step, below.as_ref(), it)).collect())
            }
            Value::Object(members) => {
                let member = |(name, value): (&String, _)| {
                    let below = place.map(|it| it.member(&name.as_str().into()));
                    (name.clone(), self.data(step, below.as_ref(), value))
                };
                Data::Object(members.iter().map(member).collect())
            }
            _ => self.scalar(recorded),
        }
    }

    pub fn scalar(&self, recorded: &Value) -> Data {
        let whole = self.wholes.iter().find(|(old, _)| old == recorded && is_unique(old));
        match (whole, recorded.as_str().map(|text| self.text(text))) {
            (Some((_, data)), _) => data.clone(),
            (_, Some(text)) if !matches!(&text.0[..], [] | [Part::Fixed(_)]) => Data::Text(text),
            (_, Some(ref text)) if let [Part::Fixed(text)] = &text.0[..] => {
                Data::Plain(text.as_str().into())
            }
            _ => Data::Plain(recorded.clone()),
        }
    }
}

fn is_unique(value: &Value) -> bool {
    text_of(value).len() >= UNIQUE + usize::from(value.is_number())
}

/// A long run of one short text is written as that.
fn abridged(text: &str) -> Text {
    let mut abridged = Text::default();
    let mut starts = text.char_indices().map(|(at, _)| at).take(LONG_TEXT);
    let run = starts.find_map(|start| {
        let rest = Some(&text[start..]).filter(|rest| rest.len() >= LONG_TEXT)?;
        let mut units = (1..=LONGEST_UNIT).filter_map(|length| rest.get(..length));
        units.find_map(|unit| {
            let length = rest.len() - rest.trim_start_matches(unit).len();
            (length >= LONG_TEXT).then_some((start, unit, length))
        })
    });
    let Some((start, unit, length)) = run else { return Text::fixed(text) };
    abridged.add(&text[..start]);
    abridged.push(Part::Repeated(unit.to_owned(), length / unit.len()));
    abridged.add(&text[start + length..]);
    abridged
}

/// The end of its longest word, before any domain or extension. What a pattern fixes is seldom there.
fn renewable(text: &str) -> Option<(Range<usize>, Alphabet)> {
    let start = text.find("://").map_or(0, |at| at + 3);
    let end = text[start..].find(['@', '.']).map_or(text.len(), |at| start + at);
    let words = text[start..end].split(|letter: char| !letter.is_ascii_alphanumeric());
    let word = words.max_by_key(|word| word.len().min(2 * UNIQUE)).filter(|it| it.len() > 1)?;
    let digits = word.bytes().rev().take_while(u8::is_ascii_digit).count();
    // `AB1234` is a code, and `a4b123` a hexadecimal number.
    let is_mixed = word[..word.len() - digits].contains(|it: char| it.is_ascii_digit());
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (text.len() >= UNMISTAKABLE || is_mixed || (1..3).contains(&digits));
    // The first letter stays, and with it the order of names.
    let length =
        if digits >= 3 && !is_hex { digits } else { word.len() }.min(word.len() - 1).min(UNIQUE);
    let word_end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
    let mut range = word_end - length..word_end;
    // A pattern may say where capitals, small letters and digits stand.
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let runs = text.as_bytes()[range.clone()].chunk_by(|a, b| class(a) == class(b));
    if let Some(run) = runs.max_by_key(|run| run.len()).filter(|it| !is_hex && it.len() >= 3) {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        range = start..start + run.len();
    }
    let alphabet = match &text[range.clone()] {
        tail if is_hex || tail.bytes().all(|byte| byte.is_ascii_digit()) => Alphabet::Digits,
        tail if tail.bytes().any(|byte| byte.is_ascii_lowercase()) => Alphabet::Lower,
        _ => Alphabet::Upper,
    };
    Some((range, alphabet))
}

/// Finds what stands for each fresh, derived or masked value of a step.
pub fn bind(builder: &mut Builder, exchange: &Exchange) -> Result<(), Gap> {
    let case = exchange.case();
    let mut bound = Vec::new();
    for (place, origin) in case.origins() {
        let Some(recorded) = case.get(&place).cloned() else { continue };
        let sent_as = case
            .body
            .iter()
            .filter(|_| place.location == Location::Body)
            .find_map(|it| it.sent_as.as_ref());
        let found = match origin {
            _ if sent_as.is_some_and(|text| !text.contains(&text_of(&recorded))) => None,
            Origin::Derived(derivation) => derived(builder, &place, &recorded, derivation)?,
            _ if origin.is_given() && recorded == MASK => {
                let name = format!("API_{}", builder.values.name(place.name()).to_uppercase());
                let earlier = builder.values.bound.values().flatten().find(|it| {
                    it.place.name() == place.name() && it.recorded == MASK && !it.is_own
                });
                let data = earlier.map(|it| it.data.clone()).unwrap_or_else(|| {
                    let meaning = format!("the secret that the run was given for {place}");
                    Data::Text(builder.input(&name, &meaning).into())
                });
                Some((data, false))
            }
            _ if origin.is(&Origin::FRESH) => {
                fresh(builder, &recorded, place.name()).map(|data| (data, true))
            }
            _ => None,
        };
        bound.extend(found.map(|(data, is_own)| Bound { place, recorded, data, is_own }));
    }
    let odd = case
        .mutation
        .as_ref()
        .map(|it| &it.place)
        .filter(|it| case.get(it).is_some_and(|it| it == MASK));
    if let Some(place) = odd {
        return Err(format!("the report masks the odd value that is sent as {place}"));
    }
    let masks = serde_json::to_string(case).unwrap_or_default().matches(MASK).count();
    let has_password = builder.values.pieces.iter().any(|(old, _)| old == MASK);
    if masks > bound.iter().filter(|it| it.recorded == MASK).count() && !has_password {
        let password = builder.stand_in.as_deref().map(Text::fixed).unwrap_or_else(|| {
            let (start, end) = USUAL_PASSWORD.split_at("Pw1-".len());
            let mut password = Text::fixed(start);
            password.push(make_up(builder, "password", Alphabet::Lower, end));
            password
        });
        builder.values.pieces.push((MASK.to_owned(), password));
        builder.caution("A made-up password stands for the values that the report masks".into());
    }
    builder.values.bound.insert(exchange.id(), bound);
    Ok(())
}

fn make_up(builder: &mut Builder, hint: &str, alphabet: Alphabet, recorded: &str) -> Part {
    let name = builder.values.name(hint);
    let (recorded, leading) = (recorded.to_owned(), String::new());
    builder.test.made_up.push(MadeUp { name: name.clone(), alphabet, recorded, leading });
    Part::MadeUp(name)
}

fn fresh(builder: &mut Builder, recorded: &Value, hint: &str) -> Option<Data> {
    if let Some((_, data)) = builder.values.wholes.iter().find(|(old, _)| old == recorded) {
        return Some(data.clone());
    }
    let old = text_of(recorded);
    let is_number = recorded.as_u64() >= Some(1000);
    let is_word = recorded.is_string() && recorded != MASK && moment(recorded).is_none();
    (is_number || is_word).then_some(())?;
    let known = builder.values.text(&old);
    if !known.is_fixed() && is_word {
        return Some(Data::Text(known));
    }
    let (range, alphabet) = renewable(&old)?;
    let tail = &old[range.clone()];
    let part = make_up(builder, &format!("new_{hint}"), alphabet, tail);
    let mut text = abridged(&old[..range.start]);
    if let Some(number) = builder.test.made_up.last_mut().filter(|_| is_number) {
        (number.leading, text) = (old[..range.start].to_owned(), Text::default());
    }
    text.push(part.clone());
    text.append(abridged(&old[range.end..]));
    let values = &mut builder.values;
    match &part {
        // A search may be for a word in capitals, or for its end.
        Part::MadeUp(name) if tail.len() == UNIQUE && alphabet == Alphabet::Lower => {
            values.pieces.push((tail.to_uppercase(), Part::Capitals(name.clone()).into()));
            values.pieces.push((tail.to_owned(), part.into()));
        }
        _ => values.pieces.extend(is_unique(recorded).then(|| (old.clone(), text.clone()))),
    }
    let data = if is_number { Data::Bare(text) } else { Data::Text(text) };
    values.wholes.push((recorded.clone(), data.clone()));
    Some(data)
}

/// With whether it is the test's own. `None` leaves the recorded value.
fn derived(
    builder: &mut Builder,
    place: &Place,
    recorded: &Value,
    derivation: &Derivation,
) -> Result<Option<(Data, bool)>, Gap> {
    let one = match recorded.as_array().map(Vec::as_slice) {
        Some([only]) => only,
        _ => recorded,
    };
    let is_word = one.as_str().is_some_and(|it| !it.is_empty() && !it.contains(char::is_control));
    let source = builder.earlier(derivation.from).filter(|_| is_word || one.is_number());
    let Some(mut source) = source else { return Ok(None) };
    let mut at = derivation.at.clone();
    let is_write = |it: &Exchange| it.succeeded() && !it.interaction.request.method.is_safe();
    // On another server, a list has other items, and the test's own is somewhere among them.
    let is_in_a_list = matches!(&at, Spot::Reply(it) if Path::of(it, None).0.iter().any(is_index));
    if is_in_a_list && !names_a_resource(place, derivation) {
        return Ok(None);
    }
    let writes = builder.shown.iter().filter_map(|it| builder.earlier(it.id()));
    let mut makers = writes.filter(|it| is_write(it) && is_in_a_list && !is_write(&source));
    if let Some(maker) = makers.find_map(|write| {
        let (record, name) = (Record::shown(&write)?, at.name()?);
        let pointer = record.pointer_to(name).filter(|_| record.get(name) == Some(one))?;
        Some((write.clone(), Spot::Reply(pointer)))
    }) {
        (source, at) = maker;
    }
    // The same id in the body is plainer to read, and more languages can take it.
    if let Some(record) = Record::shown(&source).filter(|_| at == Spot::LocationEnd)
        && let Some(name) = record.id_name().filter(|it| record.text(it) == Some(text_of(one)))
    {
        at = record.pointer_to(name).map_or(at, Spot::Reply);
    }
    let text = at_spot(builder, &source, &at, one, place.name())?;
    let is_bare = matches!(&text.0[..], [Part::Taken(_, Form::Number | Form::End)]);
    let data = match (&at, one) {
        (Spot::Request(from), _) if source.case().get(from) == Some(one) => {
            builder.values.data(source.id(), Some(from), one)
        }
        (_, Value::Number(_)) if is_bare => Data::Bare(text.clone()),
        _ => Data::Text(text.clone()),
    };
    let values = &mut builder.values;
    if one != MASK && !text.is_fixed() {
        values.wholes.extend(is_unique(one).then(|| (one.clone(), data.clone())));
        let old = text_of(one);
        values.pieces.extend((old.len() >= UNMISTAKABLE).then_some((old, text)));
    }
    let is_below_own = values.bound(source.id()).iter().any(|it| it.is_own && is_key(&it.place));
    let is_own = is_below_own || is_write(&source) && derivation.own;
    Ok(Some((if recorded.is_array() { Data::Array(vec![data]) } else { data }, is_own)))
}

fn is_index(key: &Key) -> bool {
    matches!(key, Key::Index(_))
}

pub fn is_key(place: &Place) -> bool {
    place.location == Location::Path
}

pub fn at_spot(
    builder: &mut Builder,
    source: &Exchange,
    at: &Spot,
    recorded: &Value,
    hint: &str,
) -> Result<Text, Gap> {
    let body = |pointer: &str| {
        let path = Path::of(pointer, source.json());
        let is_read = source.interaction.request.method.is_safe();
        Source::Body(if is_read { path.at_any(&Key::Index(0)) } else { path })
    };
    let plain = if recorded.is_number() { Form::Number } else { Form::Text };
    let (from, form) = match at {
        Spot::Reply(pointer) => (body(pointer), plain),
        Spot::ReplyEnd(pointer) => (body(pointer), Form::End),
        Spot::Header(name) => (Source::Header(name.clone()), plain),
        Spot::LocationEnd => {
            (Source::Header(source.interaction.outcome.location_header().to_owned()), Form::End)
        }
        Spot::Fixed(text) => return Ok(Text::fixed(text)),
        Spot::Request(place) => {
            let sent = source.case().get(place).unwrap_or(recorded);
            let data = builder.values.data(source.id(), Some(place), sent);
            return data.text().ok_or(format!("{place} is passed on, and is no single value"));
        }
        Spot::Joined(parts) => {
            let mut text = Text::default();
            for part in parts {
                text.append(at_spot(
                    builder,
                    source,
                    part,
                    &"".into(),
                    part.name().unwrap_or(hint),
                )?);
            }
            return Ok(text);
        }
    };
    Ok(Part::Taken(take(builder, source, from, form, hint)?, form).into())
}

/// The name of the variable that holds this part of a step's reply.
pub fn take(
    builder: &mut Builder,
    from: &Exchange,
    source: Source,
    form: Form,
    hint: &str,
) -> Result<String, Gap> {
    let mut takes = builder.step(from)?.takes.iter();
    if let Some(known) = takes.find(|it| it.source == source && it.form == form) {
        return Ok(known.name.clone());
    }
    let name = builder.values.name(hint);
    builder.step(from)?.takes.push(Take { name: name.clone(), source, form });
    Ok(name)
}

/// A member of a step's reply, whatever its type, for comparing with a later one.
pub fn kept(builder: &mut Builder, from: &Exchange, path: Path, hint: &str) -> Result<Data, Gap> {
    let recorded = from.json().and_then(|json| json.pointer(&path.pointer()));
    let is_nested = recorded.is_some_and(|it| it.is_array() || it.is_object());
    let form = if is_nested { Form::Nested } else { Form::Json };
    let name = take(builder, from, Source::Body(path), form, &format!("old_{hint}"))?;
    Ok(Data::Bare(Part::Taken(name, form).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_format_or_a_pattern_fixes_is_not_made_anew() {
        for (text, tail) in [
            ("tisohfdijv", "hfdijv"),
            ("qlgkmpuaea@example.com", "mpuaea"),
            ("https://qtclibblti.example.com/a", "ibblti"),
            ("SKU-4821", "821"),
            ("AB1234", "1234"),
            ("3f2b8c1e-0d4a-4b6f-9a7c-5e1d2c3b4a69", "3b4a69"),
            ("xzzqjfjzyqøłж", "jfjzyq"),
        ] {
            assert_eq!(&text[renewable(text).unwrap().0], tail);
        }
    }

    #[test]
    fn a_long_run_is_written_as_its_unit() {
        let parts = abridged(&format!("é{}!", "ab".repeat(5000))).0;
        let fixed = |text: &str| Part::Fixed(text.to_owned());
        assert!(parts == [fixed("é"), Part::Repeated("ab".to_owned(), 5000), fixed("!")]);
    }
}

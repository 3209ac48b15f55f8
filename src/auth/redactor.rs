//! Masking, on writing, the secrets that the run made, received or was given in a dictionary. In
//! memory they stay real.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::echoes::echoes;
use super::fields::Fields;
use super::guessing::{after_scheme, is_credential_header, looks_like_a_token};
use super::known::Known;
use super::masker::{Masker, replaced};
use super::output::{Found, MASK};
use super::secret::{PIECE, Secret};
use super::sweep::{Masking, Sweep};
use super::{Credentials, is_secret_name, issued};
use crate::document::{Api, Location, OpId};
use crate::exchange::{Exchange, Interaction};
use crate::feedback::ErrorReply;
use crate::steering::Steering;
use crate::steering::workflows::Workflows;

/// A reply that repeats a new secret can overtake the one that hands it out. What cannot be taken
/// back once it is written waits this long.
pub const HELD_FOR: Duration = Duration::from_millis(500);

/// Whoever writes exchanges has one, and shows it each exchange first.
#[derive(Default)]
pub struct Redactor {
    api: Arc<Api>,
    /// For each operation, on first use.
    fields: Vec<OnceCell<Fields>>,
    no_fields: Fields,
    known: Known,
    /// Pinned secrets that are too short to be masked inside a longer word.
    short_pins: Masker,
}

/// A copy with the secrets masked that their names give away. A [`Redactor`] knows more.
pub fn for_output(interaction: &Interaction) -> Interaction {
    Redactor::default().interaction(interaction)
}

/// The same for words, which may quote the interaction that they are `about`.
pub fn text_for_output(text: &str, about: Option<&Interaction>) -> String {
    Redactor::default().text(text, about)
}

impl Redactor {
    pub fn new(api: &Arc<Api>, steering: &Steering, credentials: &Credentials) -> Self {
        let fields = api.operations.iter().map(|_| OnceCell::new()).collect();
        let mut redactor = Self { api: api.clone(), fields, ..Self::default() };
        let mut pinned: Vec<&str> = steering.secrets.iter().map(String::as_str).collect();
        for (op, steering) in steering.operations.iter().enumerate() {
            for pin in steering.values.iter().filter(|one| one.pinned && !one.unique_suffix) {
                let fields = redactor.fields(OpId(op));
                let (name, is_header) = (pin.place.name(), pin.place.location == Location::Header);
                for value in pin.values.iter() {
                    match value.as_str() {
                        Some(text) if is_header && is_credential_header(name, text) => {
                            pinned.push(after_scheme(text))
                        }
                        _ => list_secrets(name, value, fields, &mut pinned),
                    }
                }
            }
        }
        pinned.sort_unstable();
        pinned.dedup();
        let mask = MASK.into();
        let pinned = pinned.into_iter().filter_map(|text| Secret::password(text, "", &mask));
        let (short, long): (Vec<_>, Vec<_>) = pinned.partition(|one| one.text.len() < PIECE);
        // The Sender masks the usual encodings of a given key, and this finds the others.
        let given = credentials.secrets().into_iter().filter(|one| one.text.len() >= PIECE);
        given.chain(long).for_each(|secret| redactor.known.add(&secret.text, None));
        Self { short_pins: Masker::new(short), ..redactor }
    }

    /// Remembers the secret inputs of the workflows that a plugin has sent.
    pub fn note_inputs(&mut self, workflows: &Workflows) {
        workflows.secrets(is_secret_name).iter().for_each(|(_, text)| self.known.add(text, None));
    }

    /// Remembers the credentials that an exchange made.
    pub fn note(&mut self, exchange: &Exchange) {
        let mut known = std::mem::take(&mut self.known);
        issued::collect(exchange, self.fields(exchange.op()), &mut known);
        self.known = known;
    }

    /// A copy fit for writing.
    pub fn interaction(&self, interaction: &Interaction) -> Interaction {
        let mut copy = interaction.clone();
        let found = self.mask_fields(&mut copy);
        if !(found.known.is_empty() && self.known.is_empty()) {
            let sweep = Sweep(|bytes: &[u8], _| masked(bytes, &[&found.known, &self.known]));
            sweep.test_case(&mut copy.test_case);
            sweep.request(&mut copy.request);
            sweep.outcome(&mut copy.outcome);
        }
        self.short_pins.interaction(&mut copy);
        copy
    }

    pub fn exchange(&self, exchange: &Exchange) -> Exchange {
        Exchange::new(self.interaction(&exchange.interaction), Default::default())
    }

    /// Words fit for writing, which may quote the interaction that they are `about`.
    pub fn text(&self, text: &str, about: Option<&Interaction>) -> String {
        let mut found = match about {
            Some(interaction) => self.mask_fields(&mut interaction.clone()),
            None => Found::new(&self.no_fields),
        };
        let mut text = text.to_owned();
        found.words(&mut text);
        Sweep(|bytes: &[u8], _| masked(bytes, &[&found.known, &self.known])).text(&mut text);
        self.short_pins.text(&mut text);
        text
    }

    /// The same for words that may hold the signature of an error. A signature drops the digits of a secret
    /// and may keep the rest, which nothing would recognise, so it is made again from the `masked` copy.
    pub fn words_about(&self, text: &str, exchange: &Exchange, masked: &Exchange) -> String {
        if exchange.succeeded() {
            return self.text(text, Some(&exchange.interaction));
        }
        let (real, safe) =
            (ErrorReply::of(exchange).signature(), ErrorReply::of(masked).signature());
        let gist_of_mask = MASK.replace(|c: char| c.is_ascii_digit(), "…");
        let text = match safe.contains("REDACTED") && !real.is_empty() {
            true => text.replace(real, &safe.replace(&gist_of_mask, MASK)),
            false => text.to_owned(),
        };
        self.text(&text, Some(&exchange.interaction))
    }

    /// Masks, in what was written up earlier, the secrets that have become known since.
    pub fn sweep(&self) -> Option<Sweep<impl Masking>> {
        (!self.known.is_empty()).then_some(Sweep(|bytes: &[u8], _| masked(bytes, &[&self.known])))
    }

    fn mask_fields(&self, interaction: &mut Interaction) -> Found<'_> {
        let mut found = Found::new(self.fields(interaction.test_case.op));
        let case = &interaction.test_case;
        // However long ago it was handed out.
        for (place, origin) in case.origins() {
            let (Some(derivation), Some(Value::String(value))) =
                (origin.derivation(), case.get(&place))
            else {
                continue;
            };
            let source = derivation.recipe.as_ref().map(|recipe| recipe.test_case.op);
            let fields = source.map_or(&self.no_fields, |op| self.fields(op));
            let is_secret = derivation.at.name().is_some_and(|name| {
                fields.is_secret(name, value) || name.eq_ignore_ascii_case("set-cookie")
            });
            if is_secret {
                found.note("", value);
            }
        }
        found.interaction(interaction);
        found
    }

    fn fields(&self, op: OpId) -> &Fields {
        let of_the_operation = || Fields::of(&self.api, self.api.operation(op));
        self.fields.get(op.0).map_or(&self.no_fields, |cell| cell.get_or_init(of_the_operation))
    }
}

fn masked(bytes: &[u8], sets: &[&Known]) -> Option<Vec<u8>> {
    replaced(bytes, echoes(bytes, sets).into_iter().map(|at| (at, MASK)))
}

fn list_secrets<'v>(name: &str, value: &'v Value, fields: &Fields, found: &mut Vec<&'v str>) {
    match value {
        Value::String(text) if fields.is_secret(name, text) || looks_like_a_token(text) => {
            found.push(after_scheme(text))
        }
        Value::Array(items) => items.iter().for_each(|it| list_secrets(name, it, fields, found)),
        Value::Object(members) => {
            members.iter().for_each(|(name, one)| list_secrets(name, one, fields, found))
        }
        _ => {}
    }
}

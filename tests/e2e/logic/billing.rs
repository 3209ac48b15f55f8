//! A billing API for two users: sound, flawed, or quirky in every way that is no fault.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::BufReader;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use heck::ToSnakeCase;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::document::Style;
use super::flaws::Flaw::{self, *};
use crate::support::{Reply, Seen, Server};

pub const USERS: [&str; 2] = ["key-of-the-first-user", "key-of-the-second-user"];
pub const LAG: Duration = Duration::from_millis(30);
/// Between a racy check and its write.
const WINDOW: Duration = Duration::from_millis(15);

pub type Invoice = Value;

#[derive(Default)]
struct Books {
    invoices: BTreeMap<u64, Invoice>,
    /// What lists show, and the writes that are on their way there.
    index: BTreeMap<u64, Invoice>,
    pending: VecDeque<(Instant, u64, Invoice)>,
    cache: HashMap<u64, Invoice>,
    by_key: HashMap<String, (u16, Value)>,
    last_id: u64,
    requests: u64,
}

pub struct Billing {
    pub style: Style,
    pub flaws: Vec<Flaw>,
    /// It trims, folds case, rounds, caps, estimates, lags, and has another client.
    pub is_quirky: bool,
}

type Answer = Result<(u16, Value), u16>;

impl Billing {
    pub fn has(&self, flaw: Flaw) -> bool {
        self.flaws.contains(&flaw)
    }

    pub fn serve(self) -> Server {
        let books = Mutex::new(Books::default());
        Server::raw(move |mut stream| {
            let mut reader = BufReader::new(stream.try_clone().unwrap());
            while let Some(seen) = Seen::read(&mut reader) {
                if self.answer(&books, &seen).write(&mut stream, true).is_err() {
                    return;
                }
            }
        })
    }

    pub fn shown(&self, invoice: &Invoice) -> Value {
        let members = invoice.as_object().unwrap().iter().filter(|(name, _)| *name != "deleted");
        let mut shown: Value =
            members.map(|(name, value)| (self.style.name(name), value.clone())).collect();
        shown[self.style.name("title_length")] = invoice["title"].as_str().unwrap().len().into();
        if self.style == Style::Cursor {
            shown["id"] = format!("inv_{:08}", invoice["id"].as_u64().unwrap()).into();
        }
        shown
    }

    fn tag(&self, invoice: &Invoice) -> String {
        let version = invoice["version"].as_i64().filter(|_| !self.has(TagFrozen));
        format!("\"{}-{}\"", invoice["id"], version.unwrap_or(1))
    }

    fn answer(&self, books: &Mutex<Books>, seen: &Seen) -> Reply {
        let Some(user) = USERS.iter().position(|key| seen.header("x-key") == Some(key)) else {
            return Reply::empty(401);
        };
        let (user, segments) = (["ana", "ben"][user], seen.segments());
        let sent = if self.style == Style::Cursor {
            seen.json().get("data").cloned().unwrap_or_default()
        } else {
            seen.json()
        };
        let sent: Value = sent
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name.to_snake_case(), it.clone()))
            .collect();
        let id = |text: &str| text.trim_start_matches("inv_").parse::<u64>().ok();
        let own = segments.get(1).and_then(|text| id(text));
        let is_racy = match (seen.method.as_str(), segments.get(2)) {
            ("POST", None) => self.has(DuplicateRace),
            ("PUT" | "PATCH", None) => self.has(ConditionRace),
            (_, Some(&"send")) => self.has(TransitionRace),
            (_, Some(&"print")) => self.has(LostIncrement),
            (_, Some(&"payments")) => self.has(Overpayment),
            _ => false,
        };
        let is_taken = |books: &Books| {
            let plain = |it: &Value| match it["reference"].as_str()?.trim() {
                text if self.has(CapitalsPassAsNew) => Some(text.to_owned()),
                text => Some(text.to_lowercase()),
            };
            books.invoices.iter().any(|(id, it)| Some(*id) != own && plain(it) == plain(&sent))
        };
        let look = |books: &Books| {
            (
                own.and_then(|id| books.invoices.get(&id).cloned()),
                sent["reference"].is_string() && is_taken(books),
            )
        };
        let early = is_racy.then(|| look(&books.lock().unwrap()));
        std::thread::sleep(if is_racy { WINDOW } else { Duration::ZERO });
        let books = &mut *books.lock().unwrap();
        self.tick(books);
        let (invoice, is_taken) = early.unwrap_or_else(|| look(books));
        let may_cross = segments.get(2) == Some(&"print") && self.has(ActionCrossesUsers)
            || seen.method == "DELETE" && self.has(RefusedDeletionCrossesUsers);
        let invoice =
            invoice.filter(|it| it["deleted"] != true && (it["owner"] == user || may_cross));
        let minds_key =
            !self.has(if segments.len() == 1 { KeyIgnoredOnCreation } else { KeyIgnoredOnPayment });
        let holder = if self.has(KeyCrossesUsers) { "anyone" } else { user };
        let key = seen
            .header("idempotency-key")
            .filter(|_| minds_key)
            .map(|key| format!("{holder} {} {key} {sent}", seen.path()));
        let is_a_repeat = seen.header("idempotency-key").is_some();
        let answer = match (seen.method.as_str(), &segments[..], invoice) {
            _ if key.as_ref().is_some_and(|key| books.by_key.contains_key(key)) => {
                Ok(books.by_key[key.as_ref().unwrap()].clone())
            }
            ("GET", ["invoices"], _) => {
                return self.list(books.index.values().cloned().collect(), user, seen);
            }
            ("GET", [_, "count"], _) => {
                let counts = |it: &&Invoice| {
                    it["owner"] == user && (it["deleted"] != true || self.has(DeletedStillCounted))
                };
                return Reply::json(
                    200,
                    json!({"count": books.index.values().filter(counts).count()}),
                );
            }
            ("POST", ["invoices"], _) if is_taken && (minds_key || !is_a_repeat) => Err(409),
            ("POST", ["invoices"], _) => self.create(books, user, &sent),
            ("POST", ["reminders"], _) => {
                let named = id(sent["invoice_id"].to_string().trim_matches('"'))
                    .and_then(|id| books.invoices.get(&id));
                let named =
                    named.filter(|it| it["owner"] == user || self.has(ReferenceCrossesUsers));
                named.map(|_| (201, json!({"id": books.requests}))).ok_or(422)
            }
            (_, _, None) => Err(404),
            ("GET", [_, _], Some(invoice)) => {
                let cached = books.cache.entry(own.unwrap()).or_insert(invoice.clone());
                let invoice = if self.has(StaleRead) { cached } else { &invoice };
                return Reply::json(200, self.style.wrap(self.shown(invoice)))
                    .header("ETag", &self.tag(invoice));
            }
            ("DELETE", _, Some(mut invoice)) => {
                invoice["deleted"] = true.into();
                let status = if invoice["owner"] == user { 204 } else { 404 };
                self.store(books, invoice);
                return Reply::empty(status);
            }
            ("PUT" | "PATCH", _, Some(_)) if is_taken => Err(409),
            ("PUT" | "PATCH", _, Some(invoice)) => self.update(books, invoice, &sent, seen),
            (_, [_, _, action], Some(invoice)) => self.act(books, invoice, action, &sent),
            _ => Err(405),
        };
        books.by_key.extend(key.zip(answer.clone().ok()));
        answer
            .map_or_else(Reply::empty, |(status, body)| Reply::json(status, self.style.wrap(body)))
    }

    /// The index catches up, and the other client adds an invoice or deletes one.
    fn tick(&self, books: &mut Books) {
        books.requests += 1;
        while books.pending.front().is_some_and(|(at, ..)| at.elapsed() >= LAG) {
            let (_, id, invoice) = books.pending.pop_front().unwrap();
            books.index.insert(id, invoice);
        }
        if self.is_quirky && books.requests.is_multiple_of(11) {
            let (id, theirs) = (
                books.requests / 22 % 5,
                json!({"title": "theirs", "amount": books.requests % 90}),
            );
            if books.index.remove(&id).is_none() {
                let mut invoice = blank(id, "ana");
                self.fill(&mut invoice, &theirs, true).unwrap();
                books.index.insert(id, invoice);
            }
        }
    }

    fn store(&self, books: &mut Books, invoice: Invoice) -> Value {
        let (id, shown) = (invoice["id"].as_u64().unwrap(), self.shown(&invoice));
        match self.is_quirky {
            true => books.pending.push_back((Instant::now(), id, invoice.clone())),
            false => drop(books.index.insert(id, invoice.clone())),
        }
        books.invoices.insert(id, invoice);
        shown
    }

    /// The value as it is stored; `None` if it is invalid.
    fn accepted(&self, name: &str, value: &Value) -> Option<Value> {
        let text = |most: usize| {
            value.as_str().filter(|it| !it.trim().is_empty() && it.chars().count() <= most)
        };
        Some(match name {
            "reference" if self.is_quirky => text(40)?.trim().to_uppercase().into(),
            "reference" => text(40)?.into(),
            "title" if self.has(TextTruncated) => {
                text(500)?.chars().take(255).collect::<String>().into()
            }
            "title" if self.is_quirky => text(500)?.trim().into(),
            "title" => text(500)?.into(),
            "notes" if value.is_null() => Value::Null,
            "notes" if self.has(LettersLost) => {
                value.as_str()?.replace(|it: char| it > '\u{ffff}', "?").into()
            }
            "notes" => value.as_str()?.into(),
            "amount" if self.has(NumberWraps) => {
                (value.as_i64().filter(|it| *it >= 0)? & 0x7fff_ffff).into()
            }
            "amount" | "copies" => value.as_i64().filter(|it| *it >= 0)?.into(),
            "rate" if self.has(DecimalsLost) => ((value.as_f64()? * 100.0).trunc() / 100.0).into(),
            "rate" => {
                ((value.as_f64().filter(|it| it.abs() < 1e12)? * 100.0).round() / 100.0).into()
            }
            "urgent" => value.as_bool()?.into(),
            "category" => ["goods", "work", "rent"].into_iter().find(|it| value == it)?.into(),
            "remind_at" if self.has(OffsetDropped) => format!("{}Z", value.as_str()?.get(..19)?)
                .parse::<Timestamp>()
                .ok()?
                .to_string()
                .into(),
            "remind_at" => value.as_str()?.parse::<Timestamp>().ok()?.to_string().into(),
            _ => value
                .as_str()
                .filter(|it| it.len() == 10)?
                .parse::<jiff::civil::Date>()
                .ok()?
                .to_string()
                .into(),
        })
    }

    fn fill(&self, invoice: &mut Invoice, sent: &Value, is_new: bool) -> Result<(), u16> {
        const WRITABLE: &str =
            "reference title notes amount rate copies urgent category issued_on due_on remind_at";
        for (name, value) in WRITABLE.split(' ').filter_map(|name| Some((name, sent.get(name)?))) {
            let value = self.accepted(name, value).ok_or(400_u16)?;
            let is_dropped = match is_new {
                true => {
                    value == false && self.has(FalseBecomesDefault)
                        || name == "copies" && value == 0 && self.has(ZeroBecomesDefault)
                }
                false => {
                    value == "" && self.has(CannotEmpty)
                        || value.is_null() && self.has(CannotClear)
                        || name == "rate" && self.has(FieldNotUpdated)
                }
            };
            if !is_dropped {
                invoice[name] = value;
            }
        }
        let days = invoice["issued_on"].as_str().zip(invoice["due_on"].as_str());
        if days.is_some_and(|(issued, due)| due < issued) { Err(422) } else { Ok(()) }
    }

    fn create(&self, books: &mut Books, user: &str, sent: &Value) -> Answer {
        ["reference", "title", "amount"]
            .iter()
            .all(|name| sent.get(name).is_some())
            .then_some(())
            .ok_or(400_u16)?;
        books.last_id += 1;
        let mut invoice = blank(books.last_id + 10, user);
        let filled = self.fill(&mut invoice, sent, true);
        invoice["balance"] = invoice["amount"].clone();
        if let Some(owner) = sent.get("tenant").filter(|_| self.has(OwnerSetOnCreation)) {
            invoice["tenant"] = owner.clone();
        }
        if let Some(owner) = sent.get("owner").filter(|_| self.has(GivenAwayOnCreation)) {
            invoice["owner"] = owner.clone();
        }
        if filled == Err(422) && self.has(RefusedCreationKept) {
            self.store(books, invoice.clone());
        }
        filled.map(|()| (201, self.store(books, invoice)))
    }

    fn update(&self, books: &mut Books, mut invoice: Invoice, sent: &Value, seen: &Seen) -> Answer {
        if seen.header("if-match").is_some_and(|tag| tag != self.tag(&invoice))
            && !self.has(IfMatchIgnored)
        {
            return Err(412);
        } else if sent.get("version").is_some_and(|it| *it != invoice["version"])
            && !self.has(VersionIgnored)
        {
            return Err(409);
        } else if seen.method == "PUT"
            && ["reference", "title", "amount"].iter().any(|name| sent.get(name).is_none())
            || !seen.json().is_object()
        {
            return Err(400);
        }
        if self.has(PatchResetsOthers) {
            invoice["copies"] = 1.into();
        }
        let filled = self.fill(&mut invoice, sent, false);
        invoice["version"] = (invoice["version"].as_i64().unwrap() + 1).into();
        if let Some(balance) =
            sent.get("balance").filter(|it| it.is_i64() && self.has(BalanceSetOnUpdate))
        {
            invoice["balance"] = balance.clone();
        }
        if filled == Err(422) && self.has(RefusedUpdateApplied) {
            self.store(books, invoice.clone());
        }
        filled?;
        let next = books.invoices.get(&(invoice["id"].as_u64().unwrap() + 1)).cloned();
        if let Some(mut next) =
            next.filter(|_| self.has(UpdateHitsNeighbour) && sent.get("notes").is_some())
        {
            next["notes"] = invoice["notes"].clone();
            self.store(books, next);
        }
        Ok((200, self.store(books, invoice)))
    }

    fn act(&self, books: &mut Books, mut invoice: Invoice, action: &str, sent: &Value) -> Answer {
        let number = |invoice: &Invoice, name| invoice[name].as_i64().unwrap();
        match action {
            "statement" => {
                let is_one_day =
                    invoice["due_on"].is_string() && invoice["due_on"] == invoice["issued_on"];
                let crashes = self.has(SameDayCrashes) && is_one_day
                    || self.has(ZeroCopiesCrash) && invoice["copies"] == 0
                    || self.has(PaidInFullCrashes)
                        && invoice["balance"] == 0
                        && number(&invoice, "amount") > 50;
                return if crashes {
                    Err(500)
                } else {
                    Ok((200, json!({"balance": invoice["balance"]})))
                };
            }
            "send" if invoice["status"] == "sent" => return Err(409),
            "send" => invoice["status"] = "sent".into(),
            "print" => invoice["printed"] = (number(&invoice, "printed") + 1).into(),
            _ if invoice["status"] != "sent" => return Err(409),
            _ => {
                let amount = sent["amount"].as_i64().filter(|it| *it > 0).ok_or(400_u16)?;
                let is_too_much = amount > number(&invoice, "balance");
                let stored = &books.invoices[&invoice["id"].as_u64().unwrap()];
                invoice["balance"] = number(stored, "balance").saturating_sub(amount).into();
                if !is_too_much || self.has(RefusedPaymentApplied) {
                    self.store(books, invoice);
                }
                return if is_too_much { Err(422) } else { Ok((201, json!({"amount": amount}))) };
            }
        }
        Ok((200, self.store(books, invoice)))
    }
}

fn blank(id: u64, owner: &str) -> Invoice {
    json!({"id": id, "reference": "", "title": "", "notes": null, "amount": 0, "rate": 0, "copies": 1,
        "urgent": true, "category": "goods", "issued_on": null, "due_on": null, "remind_at": null,
        "owner": owner, "tenant": "acme", "balance": 0, "status": "draft", "printed": 0, "version": 1})
}

//! With no credential given, the run makes itself an account.

mod finding;
mod implied;

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use self::finding::{Form, is_email_name};
pub use self::finding::{
    has_sign_up, is_identity_name, is_password_name, is_secured, looks_like_a_sign_up,
    may_start_a_session, takes_credentials,
};
pub use self::implied::{ImpliedLogin, implied_login};
use super::Credentials;
use super::key::{carrier, mask};
use super::login::{Call, Login, Proof, Setback, SignInChannel, User};
use super::secret::Secret;
use super::spotting::letters;
use super::token::{Carrier, Token};
use crate::dependencies::Graph;
use crate::document::{Location, Method, Operation};
use crate::exchange::{Input, Origin, Request, RequestSize, TestCase};
use crate::generate::{Brief, Generator, formatted, fresh_word};
use crate::safety::Eligibility;
use crate::schema::Type;
use crate::settings::Settings;
use crate::steering::ValueSource;
use crate::wire::Writer;

/// How many operations of each kind are tried.
const MOST_CANDIDATES: usize = 2;
const LONGEST_FIELD: u64 = 200;
const STATED: [ValueSource; 4] =
    [ValueSource::Enum, ValueSource::Example, ValueSource::Default, ValueSource::Random];

/// The operations with which an account may be made.
pub struct SignUp<'r> {
    graph: &'r Graph,
    settings: &'r Arc<Settings>,
    base_url: &'r str,
    sign_ups: Vec<Form<'r>>,
    logins: Vec<Form<'r>>,
}

struct Person {
    name: String,
    email: String,
    password: String,
}

impl<'r> SignUp<'r> {
    /// `None` if the run may not make an account, or the document shows no way to.
    pub fn find(
        graph: &'r Graph,
        settings: &'r Arc<Settings>,
        base_url: &'r str,
        credentials: &Credentials,
    ) -> Option<Self> {
        if !credentials.may_sign_up() {
            return None;
        }
        let allowed = |operation: &Operation| is_allowed(graph, operation);
        let mut sign_ups = finding::sign_ups(&graph.api, &allowed);
        let mut logins = finding::logins(&graph.api, &allowed);
        sign_ups.truncate(MOST_CANDIDATES);
        logins.truncate(MOST_CANDIDATES);
        (!sign_ups.is_empty() && !logins.is_empty()).then_some(Self {
            graph,
            settings,
            base_url,
            sign_ups,
            logins,
        })
    }

    /// The new user, its first token, and a sentence that says what was done.
    pub async fn perform(
        &self,
        gate: &impl SignInChannel,
    ) -> Result<(User, Token, String), Setback> {
        // Not the run's seed: the same seed must make a new account, with a password nobody knows.
        let mut rng = Rng::new();
        let (person, sign_up) = self.register(gate, &mut rng).await?;
        let carriers = self.carriers();
        let mut setback = Setback::Refused("no login request can be built".to_owned());
        let by_email: &[bool] = match (sign_up.has(is_email_name), sign_up.has(is_user_name)) {
            (true, true) => &[false, true],
            (by_email, _) => &[by_email][..],
        };
        for login in &self.logins {
            for &by_email in by_email.iter().take(if login.has(is_user_name) { 2 } else { 1 }) {
                let brief = Brief::invented(RequestSize::Least);
                let Some(call) = self.fill(login, &brief, &person, by_email, &mut rng) else {
                    continue;
                };
                let mut user = person.as_user(by_email || !login.has(is_user_name));
                user.login =
                    Some(Login::Endpoint(call.clone(), Proof::Unknown(carriers[0].clone())));
                match user.sign_in(gate, &mut None).await {
                    Ok(mut token) => {
                        let carrier = self.choose(&carriers, &mut token, gate).await;
                        user.login = Some(Login::Endpoint(call, Proof::Unknown(carrier)));
                        let (made, used) = (&sign_up.operation.name, &login.operation.name);
                        let done = format!(
                            "made the account {} with {made}, and signed in with {used}",
                            user.name
                        );
                        return Ok((user, token, done));
                    }
                    Err(failure) => setback = failure,
                }
            }
        }
        Err(setback)
    }

    async fn register(
        &self,
        gate: &impl SignInChannel,
        rng: &mut Rng,
    ) -> Result<(Person, &Form<'r>), Setback> {
        let stated =
            Brief { sources: &STATED, ranked: true, ..Brief::invented(RequestSize::WholeBody) };
        let briefs =
            [Brief::invented(RequestSize::Least), stated, Brief::invented(RequestSize::WholeBody)];
        let mut first_setback = None;
        for form in &self.sign_ups {
            for brief in &briefs {
                let person = Person::new(self.graph, form, rng);
                let Some(call) = self.fill(form, brief, &person, false, rng) else { continue };
                let Err(setback) = call.send(gate).await else { return Ok((person, form)) };
                let setback = person.as_user(false).explain("signing up", setback);
                if matches!(setback, Setback::ApiSilent(_) | Setback::Unavailable(_, Some(_))) {
                    return Err(setback);
                }
                first_setback.get_or_insert(setback);
            }
        }
        Err(first_setback.unwrap_or(Setback::Refused("no sign-up request can be built".to_owned())))
    }

    fn fill(
        &self,
        form: &Form,
        brief: &Brief,
        person: &Person,
        by_email: bool,
        rng: &mut Rng,
    ) -> Option<Call> {
        let (graph, op) = (self.graph, form.operation.id);
        let mut generator =
            Generator::new(graph.api.clone(), op, self.settings.clone(), graph.steering.clone());
        let mut case = generator.build(brief, rng).ok()?;
        // Only beside the password: a nested company has a name too.
        let holder =
            form.inputs.iter().find(|input| is_password_name(input.place.name()))?.place.parent();
        for Input { place, schema, .. } in
            form.inputs.iter().filter(|one| one.place.parent() == holder)
        {
            let shape = graph.api.schemas.shape(*schema);
            let value = match place.name() {
                _ if !matches!(shape.main_type, None | Some(Type::String)) => continue,
                field if is_password_name(field) => &person.password,
                field if is_email_name(field) || shape.format.as_deref() == Some("email") => {
                    &person.email
                }
                field if is_identity_name(field) && by_email => &person.email,
                field if is_identity_name(field) => &person.name,
                field if letters(field) == "granttype" => "password",
                _ => continue,
            };
            case.set(place, Value::from(value), Origin::FRESH);
        }
        self.write(&case).map(Call::new)
    }

    fn write(&self, case: &TestCase) -> Option<Request> {
        let graph = self.graph;
        Writer::new(graph.api.clone(), case.op, self.base_url, self.settings).write(case).ok()
    }

    /// The ways in which the API may want the token, the likeliest first.
    fn carriers(&self) -> Vec<Carrier> {
        let schemes = self.graph.api.security_schemes.iter();
        let declared = schemes.filter_map(|scheme| carrier(&scheme.kind));
        let declared = declared.filter(|(location, name, _)| {
            *location != Location::Cookie && !name.eq_ignore_ascii_case("authorization")
        });
        let declared = declared.map(|(location, name, template)| Carrier {
            location,
            name: name.to_owned(),
            template: template.to_owned(),
        });
        let usual = ["Bearer {token}", "Token {token}", "{token}"].map(Carrier::authorization);
        let mut carriers: Vec<_> = declared.take(MOST_CANDIDATES).chain(usual).collect();
        let mut kinds = self.graph.api.security_schemes.iter().filter_map(|one| carrier(&one.kind));
        if kinds.any(|(_, _, template)| template.starts_with("Bearer")) {
            carriers.sort_by_key(|carrier| !carrier.template.starts_with("Bearer"));
        }
        carriers
    }

    /// Documents seldom say which word goes before the token, so a secured read is asked.
    async fn choose(
        &self,
        carriers: &[Carrier],
        token: &mut Token,
        gate: &impl SignInChannel,
    ) -> Carrier {
        let first = &carriers[0];
        let word = first.template.trim_end_matches("{token}");
        let is_token = token.keys[0].is_at(first.location, &first.name);
        let text = token.keys[0].value.strip_prefix(word).filter(|_| is_token).map(str::to_owned);
        if let (Some(text), Some(read)) = (text, self.secured_read()) {
            for carrier in carriers {
                let (key, mut request) = (carrier.key(&text), read.clone());
                key.sign(&mut request);
                if !matches!(gate.send(request).await.status(), Some(400 | 401 | 403)) {
                    token.keys[0] = key;
                    return carrier.clone();
                }
            }
        }
        first.clone()
    }

    fn secured_read(&self) -> Option<Request> {
        let is_own = |operation: &Operation| {
            ["/me", "/user", "/profile"].iter().any(|end| operation.path.ends_with(end))
        };
        let reads = self.graph.api.operations.iter().filter(|operation| {
            operation.method == Method::Get
                && self.graph.eligibility[operation.id.0] == Eligibility::Testable
                && (is_secured(operation) || is_own(operation))
                && operation
                    .parameters
                    .iter()
                    .all(|one| !one.required || one.location == Location::Header)
        });
        self.write(&TestCase::new(reads.min_by_key(|operation| !is_own(operation))?))
    }
}

fn is_allowed(graph: &Graph, operation: &Operation) -> bool {
    !matches!(
        graph.eligibility[operation.id.0],
        Eligibility::LeftAlone | Eligibility::Untestable(_)
    )
}

fn is_user_name(field: &str) -> bool {
    is_identity_name(field) && !is_email_name(field)
}

impl Person {
    fn new(graph: &Graph, form: &Form, rng: &mut Rng) -> Self {
        let fitted = |mut text: String, is_field: fn(&str) -> bool, rng: &mut Rng| {
            for input in form.inputs.iter().filter(|input| is_field(input.place.name())) {
                let shape = graph.api.schemas.shape(input.schema);
                let least = shape.min_length.unwrap_or(0).min(LONGEST_FIELD) as usize;
                text.extend((text.len()..least).map(|_| rng.lowercase()));
                text.truncate(shape.max_length.unwrap_or(LONGEST_FIELD) as usize);
            }
            text
        };
        let password = format!("{}{}!{}", rng.uppercase(), rng.u8(10..100), fresh_word(rng));
        Self {
            password: fitted(password, is_password_name, rng),
            name: fitted(fresh_word(rng), is_user_name, rng),
            email: formatted("email", rng).unwrap_or_default(),
        }
    }

    fn as_user(&self, by_email: bool) -> User {
        let mut identities = vec![self.name.clone(), self.email.clone()];
        identities.rotate_left(usize::from(by_email));
        let secrets = Secret::password(&self.password, "", &mask(&["password"]).into());
        User {
            name: identities[0].clone(),
            identities,
            secrets: secrets.into_iter().collect(),
            ..User::default()
        }
    }
}

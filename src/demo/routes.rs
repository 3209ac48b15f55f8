//! From a request to a call on the library, with the input checked against the document.

use std::ops::RangeInclusive;

use actix_http::StatusCode;
use jsonschema::Validator;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::DOCUMENT_PATH;
use super::library::{Failure, Library};
use crate::yaml;

const BODIES: [&str; 5] = ["NewAuthor", "NewBook", "BookChange", "NewReview", "NewLoan"];

pub struct Call<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub media_type: &'a str,
    pub body: &'a [u8],
}

pub struct Routes {
    document: Value,
    validators: Validators,
    library: Library,
}

impl Routes {
    pub fn new() -> Self {
        let document = yaml::parse(include_str!("openapi.yaml"))
            .expect("the built-in document parses")
            .to_value();
        Self {
            validators: Validators::new(document["components"]["schemas"].clone()),
            document,
            library: Library::default(),
        }
    }

    pub fn answer(&mut self, call: &Call) -> Result<(StatusCode, Value), Failure> {
        let library = &mut self.library;
        let body = |schema| self.validators.body(call, schema);
        let found = |value| (StatusCode::OK, value);
        let created = |value| (StatusCode::CREATED, value);
        let done = |()| (StatusCode::NO_CONTENT, Value::Null);
        let segments: Vec<&str> = call.path.split('/').skip(1).collect();
        Ok(match (call.method, &segments[..]) {
            ("GET", _) if call.path == DOCUMENT_PATH => found(self.document.clone()),
            ("GET", ["authors"]) => found(library.authors.newest(0, limit(call)?)),
            ("POST", ["authors"]) => created(library.authors.add(body("NewAuthor")?)?),
            ("GET", ["authors", id]) => found(library.authors.read(id)?),
            ("DELETE", ["authors", id]) => done(library.delete_author(id)?),
            ("GET", ["books"]) => found(library.books.newest(offset(call)?, limit(call)?)),
            ("POST", ["books"]) => created(library.add_book(body("NewBook")?)?),
            ("GET", ["books", id]) => found(library.books.read(id)?),
            ("PATCH", ["books", id]) => found(library.change_book(id, body("BookChange")?)?),
            ("DELETE", ["books", id]) => done(library.delete_book(id)?),
            ("GET", ["books", id, "availability"]) => found(library.availability(id)?),
            ("POST", ["books", id, "reviews"]) => {
                created(library.add_review(id, body("NewReview")?)?)
            }
            ("GET", ["books", book, "reviews", id]) => found(library.review(book, id)?),
            ("DELETE", ["books", book, "reviews", id]) => done(library.delete_review(book, id)?),
            ("POST", ["loans"]) => created(library.lend(body("NewLoan")?)?),
            ("GET", ["loans", id]) => found(library.loans.read(id)?),
            ("POST", ["loans", id, "return"]) => done(library.take_back(id)?),
            _ => return Err(Failure(StatusCode::NOT_FOUND, "no such route".into())),
        })
    }
}

fn limit(call: &Call) -> Result<usize, Failure> {
    Ok(number(call, "limit", 1..=50)?.unwrap_or(10))
}

fn offset(call: &Call) -> Result<usize, Failure> {
    Ok(number(call, "offset", 0..=100_000)?.unwrap_or(0))
}

fn number(call: &Call, name: &str, range: RangeInclusive<usize>) -> Result<Option<usize>, Failure> {
    let mut given =
        url::form_urlencoded::parse(call.query.as_bytes()).filter(|(own, _)| own == name);
    given.try_fold(None, |_, (_, text)| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        let (least, most) = (range.start(), range.end());
        number
            .map(Some)
            .ok_or_else(|| invalid(format!("{name} must be between {least} and {most}")))
    })
}

fn invalid(message: String) -> Failure {
    Failure(StatusCode::BAD_REQUEST, message)
}

struct Validators(FxHashMap<&'static str, Validator>);

impl Validators {
    fn new(mut schemas: Value) -> Self {
        // Planted: the code allows more stars than the document does.
        schemas["NewReview"]["properties"]["stars"]["maximum"] = 10.into();
        let compile = |name| {
            let options = jsonschema::options().should_validate_formats(true);
            (name, options.build(&schemas[name]).expect("the built-in schemas compile"))
        };
        Self(BODIES.into_iter().map(compile).collect())
    }

    fn body(&self, call: &Call, schema: &str) -> Result<Value, Failure> {
        if call.media_type != "application/json" {
            return Err(Failure(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send application/json".into(),
            ));
        }
        let body = serde_json::from_slice(call.body)
            .map_err(|_| invalid("the body is not JSON".into()))?;
        if let Err(error) = self.0[schema].validate(&body) {
            return Err(invalid(format!("body{}: {}", error.instance_path(), error.masked())));
        }
        Ok(body)
    }
}

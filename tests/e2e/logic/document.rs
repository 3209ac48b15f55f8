//! The document of the billing API, in each of its styles.

use heck::ToLowerCamelCase;
use serde_json::{Value, json};

use crate::support::{body, document, keyed, operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `limit` and `offset`, an envelope with a total, numbers for ids, `sort=-field`, PATCH.
    Offset,
    /// `page`, a bare array with `Link` and `X-Total-Count`, camel case, `sortBy` and `order`, PUT too.
    Page,
    /// A cursor, everything under `data`, `filter[field]`, texts for ids, `order_by=field:desc`.
    Cursor,
}

pub const STYLES: [Style; 3] = [Style::Offset, Style::Page, Style::Cursor];
pub const SORT_KEYS: [&str; 3] = ["amount", "title", "due_on"];

impl Style {
    pub fn name(self, name: &str) -> String {
        if self == Self::Page { name.to_lower_camel_case() } else { name.to_owned() }
    }

    pub fn filter(self, name: &str) -> String {
        match (self, name) {
            (Self::Cursor, "min_amount") => "amount__gte".to_owned(),
            (Self::Cursor, "max_amount") => "amount__lte".to_owned(),
            (Self::Cursor, "category" | "urgent") => format!("filter[{name}]"),
            (Self::Cursor, "q") => "filter[search]".to_owned(),
            _ => self.name(name),
        }
    }

    pub fn size(self) -> &'static str {
        ["limit", "perPage", "page_size"][self as usize]
    }

    pub fn turn(self) -> &'static str {
        ["offset", "page", "cursor"][self as usize]
    }

    pub fn sort(self) -> &'static str {
        ["sort", "sortBy", "order_by"][self as usize]
    }

    pub fn wrap(self, value: Value) -> Value {
        if self == Self::Cursor { json!({"data": value}) } else { value }
    }

    fn object(self, required: &[&str], properties: &Value) -> Value {
        let required: Vec<_> = required.iter().map(|name| self.name(name)).collect();
        let properties = properties.as_object().unwrap().iter();
        let properties: Value =
            properties.map(|(name, schema)| (self.name(name), schema.clone())).collect();
        let object = json!({"type": "object", "required": required, "properties": properties});
        match self {
            Self::Cursor => {
                json!({"type": "object", "required": ["data"], "properties": {"data": object}})
            }
            _ => object,
        }
    }

    fn list_parameters(self) -> Value {
        let query = |name: &str, schema: Value, description: &str| json!({"name": name, "in": "query", "schema": schema, "description": description});
        let (text, whole) = (json!({"type": "string"}), json!({"type": "integer"}));
        let keys = SORT_KEYS.map(|key| self.name(key));
        let mut all = vec![
            query(self.size(), json!({"type": "integer", "minimum": 1, "maximum": 50}), ""),
            query(
                &self.filter("category"),
                json!({"type": "string", "enum": ["goods", "work", "rent"]}),
                "",
            ),
            query(&self.filter("urgent"), json!({"type": "boolean"}), ""),
            query(&self.filter("min_amount"), whole.clone(), ""),
            query(&self.filter("max_amount"), whole, ""),
            query(
                &self.filter("due_to"),
                json!({"type": "string", "format": "date"}),
                "Due on or before this day.",
            ),
            query(&self.filter("q"), text.clone(), "Searches the title, case-insensitive."),
        ];
        all.extend(match self {
            Self::Offset => {
                let values: Vec<_> =
                    keys.iter().flat_map(|key| [key.clone(), format!("-{key}")]).collect();
                vec![
                    query("offset", json!({"type": "integer", "minimum": 0}), ""),
                    query("sort", json!({"type": "string", "enum": values}), ""),
                ]
            }
            Self::Page => vec![
                query("page", json!({"type": "integer", "minimum": 1, "default": 1}), ""),
                query("sortBy", json!({"type": "string", "enum": keys}), ""),
                query("order", json!({"type": "string", "enum": ["asc", "desc"]}), ""),
            ],
            Self::Cursor => {
                let values: Vec<_> = keys
                    .iter()
                    .flat_map(|key| [format!("{key}:asc"), format!("{key}:desc")])
                    .collect();
                vec![
                    query("cursor", text, ""),
                    query("order_by", json!({"type": "string", "enum": values}), ""),
                ]
            }
        });
        all.into()
    }

    pub fn document(self) -> Value {
        let mut fields = json!({
            "reference": {"type": "string", "minLength": 1, "maxLength": 40,
                "description": "Unique, regardless of case."},
            "title": {"type": "string", "minLength": 1, "maxLength": 500},
            "notes": {"type": "string", "nullable": true},
            "amount": {"type": "integer", "minimum": 0},
            "rate": {"type": "number", "description": "Rounded to two decimal places."},
            "copies": {"type": "integer", "minimum": 0, "default": 1},
            "urgent": {"type": "boolean", "default": true},
            "category": {"type": "string", "enum": ["goods", "work", "rent"]},
            "issued_on": {"type": "string", "format": "date"},
            "due_on": {"type": "string", "format": "date"},
            "remind_at": {"type": "string", "format": "date-time"},
        });
        let required = ["reference", "title", "amount"];
        let header =
            |name: &str| json!([{"name": name, "in": "header", "schema": {"type": "string"}}]);
        let with = |mut operation: Value, parameters: Value| {
            operation["parameters"] = parameters;
            operation
        };
        let create = with(body(self.object(&required, &fields)), header("Idempotency-Key"));
        fields["version"] = json!({"type": "integer", "description": "The current version."});
        let update = |required| with(body(self.object(required, &fields)), header("If-Match"));
        let mut item = json!({"get": operation(), "patch": update(&[]), "delete": operation()});
        if self == Self::Page {
            item["put"] = update(&required);
        }
        let keyed =
            |item| keyed(&["id"], if self == Self::Cursor { "string" } else { "integer" }, item);
        let payment =
            self.object(&["amount"], &json!({"amount": {"type": "integer", "minimum": 1}}));
        let reminder = self.object(&["invoice_id"], &json!({"invoice_id": {"type": if self == Self::Cursor { "string" } else { "integer" }}}));
        let mut api = document(json!({
            "/invoices": {"get": with(operation(), self.list_parameters()), "post": create},
            "/invoices/count": {"get": operation()},
            "/invoices/{id}": keyed(item),
            "/invoices/{id}/send": keyed(json!({"post": operation()})),
            "/invoices/{id}/print": keyed(json!({"post": operation()})),
            "/invoices/{id}/payments": keyed(json!({"post": with(body(payment), header("Idempotency-Key"))})),
            "/invoices/{id}/statement": keyed(json!({"get": operation()})),
            "/reminders": {"post": body(reminder)},
        }));
        api["security"] = json!([{"key": []}]);
        api["components"] = json!({"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}});
        api
    }
}

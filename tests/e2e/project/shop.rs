//! Invoices with lines. One is shipped only after it is paid with a voucher that nobody can guess.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Reply, Seen, Server};

pub const VOUCHER: &str = "GOLD-7731";
/// The invoice that is there before any run.
pub const EXISTING: i64 = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    /// Deleting a line leaves the total as it was, until the next line is added.
    StaleTotal,
    /// Shipping answers 200 and does nothing.
    NeverShips,
    /// Shipping a paid invoice crashes on a carrier that is no text.
    OddCarrier,
}

pub fn document() -> Value {
    let named = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let content = |schema| json!({"application/json": {"schema": schema}});
    let operation = |id: &str, body: Option<Value>, reply: Value| {
        let mut operation = json!({"operationId": id, "responses": {
            "2XX": {"description": "done", "content": content(reply)},
            "default": {"description": "refused"},
        }});
        if let Some(members) = body {
            let required: Vec<_> = members.as_object().unwrap().keys().collect();
            let schema = json!({"type": "object", "required": required, "properties": members});
            operation["requestBody"] = json!({"required": true, "content": content(schema)});
        }
        operation
    };
    let keys = |names: &[&str]| -> Value {
        let key =
            |it| json!({"name": it, "in": "path", "required": true, "schema": {"type": "integer"}});
        names.iter().map(key).collect()
    };
    let action = |id, body| json!({"parameters": keys(&["invoiceId"]), "post": operation(id, body, json!({}))});
    let (text, whole) = (json!({"type": "string"}), json!({"type": "integer"}));
    let small = json!({"type": "integer", "minimum": 1, "maximum": 100});
    let line = json!({"quantity": small, "unit_price_cents": small});
    let page = json!({"properties": {"items": {"type": "array", "items": named("Invoice")}}});
    let mut document = crate::support::document(json!({
        "/invoices": {
            "get": operation("listInvoices", None, page),
            "post": operation("addInvoice", Some(json!({"note": text})), named("Invoice")),
        },
        "/invoices/{invoiceId}": {
            "parameters": keys(&["invoiceId"]),
            "get": operation("getInvoice", None, named("Invoice")),
            "delete": operation("deleteInvoice", None, json!({})),
        },
        "/invoices/{invoiceId}/lines": {
            "parameters": keys(&["invoiceId"]),
            "post": operation("addLine", Some(line), named("Line")),
        },
        "/invoices/{invoiceId}/lines/{lineId}": {
            "parameters": keys(&["invoiceId", "lineId"]),
            "delete": operation("deleteLine", None, json!({})),
        },
        "/invoices/{invoiceId}/pay": action("pay", Some(json!({"voucher": text}))),
        "/invoices/{invoiceId}/ship": action("ship", Some(json!({"carrier": text}))),
        "/invoices/{invoiceId}/return": action("sendBack", None),
    }));
    document["components"] = json!({"schemas": {
        "Line": {"properties": {"id": whole, "quantity": whole, "unit_price_cents": whole}},
        "Invoice": {"properties": {
            "id": whole, "note": text, "status": text, "total_cents": whole,
            "lines": {"type": "array", "items": named("Line")},
        }},
    }});
    document
}

pub struct Shop {
    flaw: Flaw,
    invoices: BTreeMap<i64, Value>,
    last_id: i64,
}

pub fn serve(flaw: Flaw) -> Server {
    let mut shop = Shop::new(flaw);
    Server::start(move |request| shop.answer(request))
}

impl Shop {
    pub fn new(flaw: Flaw) -> Self {
        let mut shop = Self { flaw, invoices: BTreeMap::new(), last_id: EXISTING - 1 };
        shop.add(&"from before".into());
        shop
    }

    pub fn add(&mut self, note: &Value) -> Value {
        self.last_id += 1;
        let invoice = json!({"id": self.last_id, "note": note, "status": "open", "total_cents": 0, "lines": []});
        self.invoices.entry(self.last_id).or_insert(invoice).clone()
    }

    pub fn answer(&mut self, request: &Seen) -> Reply {
        let (sent, segments) = (request.json(), request.segments());
        let refused = |status| Reply::json(status, json!({"error": "no"}));
        let Some(id) = segments.get(1) else {
            return match request.method.as_str() {
                "GET" => Reply::json(200, json!({"items": Vec::from_iter(self.invoices.values())})),
                _ if sent["note"].is_string() => Reply::json(201, self.add(&sent["note"])),
                _ => refused(400),
            };
        };
        let Some(id) = id.parse().ok().filter(|id| self.invoices.contains_key(id)) else {
            return refused(404);
        };
        let invoice = self.invoices.get_mut(&id).unwrap();
        let is_small = |name| sent[name].as_i64().is_some_and(|it| (1..=100).contains(&it));
        match (request.method.as_str(), &segments[2..], invoice["status"].as_str().unwrap()) {
            ("GET", [], _) => return Reply::json(200, invoice.clone()),
            ("DELETE", [], _) => drop(self.invoices.remove(&id)),
            ("POST", ["lines"], _) if is_small("quantity") && is_small("unit_price_cents") => {
                self.last_id += 1;
                let (quantity, price) = (&sent["quantity"], &sent["unit_price_cents"]);
                let line =
                    json!({"id": self.last_id, "quantity": quantity, "unit_price_cents": price});
                invoice["lines"].as_array_mut().unwrap().push(line.clone());
                add_up(invoice);
                return Reply::json(201, line);
            }
            ("DELETE", ["lines", line], _) => {
                let lines = invoice["lines"].as_array_mut().unwrap();
                let Some(at) = lines.iter().position(|it| it["id"].as_i64() == line.parse().ok())
                else {
                    return refused(404);
                };
                lines.remove(at);
                if self.flaw != Flaw::StaleTotal {
                    add_up(invoice);
                }
            }
            ("POST", ["pay"], "open") if sent["voucher"] == VOUCHER => {
                invoice["status"] = "paid".into()
            }
            ("POST", ["ship"], "paid") if !sent["carrier"].is_string() => {
                return refused(if self.flaw == Flaw::OddCarrier { 500 } else { 400 });
            }
            ("POST", ["ship"], "paid") if self.flaw == Flaw::NeverShips => {}
            ("POST", ["ship"], "paid") => invoice["status"] = "shipped".into(),
            ("POST", ["return"], "shipped") => invoice["status"] = "returned".into(),
            _ => return refused(422),
        }
        Reply::json(200, json!({}))
    }
}

fn add_up(invoice: &mut Value) {
    let cost = |it: &Value| Some(it["quantity"].as_i64()? * it["unit_price_cents"].as_i64()?);
    let total: i64 = invoice["lines"].as_array().unwrap().iter().filter_map(cost).sum();
    invoice["total_cents"] = total.into();
}

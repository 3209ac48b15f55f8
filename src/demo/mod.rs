//! The practice API behind `restest demo`: a lending library with a few planted faults.

mod library;
mod routes;

use std::cell::RefCell;
use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::rc::Rc;

use actix_http::header::{CONTENT_TYPE, HeaderValue};
use actix_http::{HttpMessage, HttpService, Request, Response, StatusCode};
use actix_server::Server;
use futures_util::StreamExt;
use library::Failure;
use routes::{Call, Routes};
use serde_json::{Value, json};

pub const DOCUMENT_PATH: &str = "/openapi.json";
const LARGEST_BODY: usize = 1 << 20;

/// Answers on `listener` until the process ends.
pub fn serve(listener: TcpListener) -> io::Result<()> {
    let service = || {
        let routes = Rc::new(RefCell::new(Routes::new()));
        HttpService::build().h1(move |request| answer(Rc::clone(&routes), request)).tcp()
    };
    actix_rt::System::new().block_on(async {
        // One worker, since each has a library of its own.
        let server = Server::build().workers(1).disable_signals();
        server.listen("demo", listener, service)?.run().await
    })
}

async fn answer(
    routes: Rc<RefCell<Routes>>,
    mut request: Request,
) -> Result<Response<Vec<u8>>, Infallible> {
    let mut body = Vec::new();
    while let Some(Ok(chunk)) = request.payload().next().await {
        if body.len() <= LARGEST_BODY {
            body.extend_from_slice(&chunk);
        }
    }
    let outcome = match body.len() {
        0..=LARGEST_BODY => routes.borrow_mut().answer(&Call {
            method: request.method().as_str(),
            path: request.path(),
            query: request.uri().query().unwrap_or_default(),
            media_type: request.content_type(),
            body: &body,
        }),
        _ => Err(Failure(StatusCode::PAYLOAD_TOO_LARGE, "the body is too large".into())),
    };
    let (status, value) =
        outcome.unwrap_or_else(|Failure(status, message)| (status, json!({ "message": message })));
    if value == Value::Null {
        return Ok(Response::with_body(status, Vec::new()));
    }
    let mut response = Response::with_body(status, value.to_string().into_bytes());
    let json = HeaderValue::from_static("application/json");
    response.headers_mut().insert(CONTENT_TYPE, json);
    Ok(response)
}

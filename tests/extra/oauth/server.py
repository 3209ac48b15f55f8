"""An API behind oauthlib's OAuth 2 server, whose tokens live two seconds.

It prints its port, and serves its document at /openapi.json and its counts at /counts.
"""

import json
import ssl
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import Any

from oauthlib.oauth2 import RequestValidator, Server

LIFETIME = 2
CLIENT = "Basic YXBwOmFwcC1zM2NyZXQ="  # app:app-s3cret
USER = ("ana", "ana-pa55word")
DOCUMENT = {
    "openapi": "3.0.3",
    "info": {"title": "Guarded", "version": "1"},
    "components": {"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}},
    "security": [{"bearer": []}],
    "paths": {
        f"/{name}": {"get": {"responses": {"200": {"description": "ok"}}}}
        for name in ("books", "loans", "shelves")
    },
}


class Validator(RequestValidator):
    """What oauthlib leaves to the application: who is known, and what was issued."""

    def __init__(self) -> None:
        self.expiries: dict[str, float] = {}
        self.refresh_tokens = {"first-refresh-token"}

    def authenticate_client(self, request: Any, *args: Any, **kwargs: Any) -> bool:
        request.client = SimpleNamespace(client_id="app")
        return bool(request.headers.get("Authorization") == CLIENT)

    def validate_user(self, username: str, password: str, *args: Any, **kwargs: Any) -> bool:
        return (username, password) == USER

    def validate_refresh_token(self, refresh_token: str, *args: Any, **kwargs: Any) -> bool:
        is_unused = refresh_token in self.refresh_tokens
        self.refresh_tokens.discard(refresh_token)
        return is_unused

    def save_bearer_token(self, token: Any, *args: Any, **kwargs: Any) -> None:
        self.expiries[token["access_token"]] = time.monotonic() + LIFETIME
        if "refresh_token" in token:
            self.refresh_tokens.add(token["refresh_token"])

    def validate_bearer_token(self, token: str, *args: Any, **kwargs: Any) -> bool:
        return self.expiries.get(token, 0) > time.monotonic()

    def validate_grant_type(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def validate_scopes(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def get_default_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return ["all"]

    def get_original_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return ["all"]


oauth = Server(Validator(), token_expires_in=LIFETIME)
counts: Counter[str] = Counter()
one_at_a_time = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with one_at_a_time:
            _, body, status = oauth.create_token_response(
                "https://localhost/token", "POST", form, dict(self.headers)
            )
            counts["signIns" if status == 200 else "refusedSignIns"] += 1
        self.reply(status, body)

    def do_GET(self) -> None:
        with one_at_a_time:
            if self.path == "/openapi.json":
                status, body = 200, json.dumps(DOCUMENT)
            elif self.path == "/counts":
                status, body = 200, json.dumps(counts)
                counts.clear()
            else:
                address = f"https://localhost{self.path}"
                is_valid, _ = oauth.verify_request(address, "GET", None, dict(self.headers))
                counts["signed" if is_valid else "unsigned"] += 1
                status, body = (200 if is_valid else 401), "{}"
        self.reply(status, body)

    def reply(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    """With a certificate and a key as arguments, it speaks TLS."""
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if len(sys.argv) == 3:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1], sys.argv[2])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()

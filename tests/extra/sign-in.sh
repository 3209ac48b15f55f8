#!/usr/bin/env bash
# Signs in to oauthlib's OAuth 2 server with each grant, then again through tinyproxy and TLS.
# Prints, for tokens that live two seconds, how many requests were signed in.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need jq
need openssl
need tinyproxy tinyproxy-bin
need_python oauthlib==4.0.1
cargo build --locked --quiet
restest=$PWD/target/debug/restest
server=$PWD/tests/extra/oauth/server.py
seconds=${1:-8}

work=$tools/sign-in
rm -rf "$work"
mkdir -p "$work"
cd "$work"
unset {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY
# shellcheck disable=SC2046 # one word for each job
trap 'kill $(jobs -p)' EXIT

# serve NAME [CERTIFICATE KEY]: starts a server, whose port is then in NAME.port.
serve() {
    timeout 600 python "$server" "${@:2}" >"$1.port" 2>"$1.log" &
    until [ -s "$1.port" ]; do
        kill -0 $! || fail "the server did not start: $(cat "$1.log")"
        sleep 0.2
    done
}

# run URL GRANT [OPTION...]
run() {
    cat >auth.yaml <<YAML
auth:
  - name: ana
    oauth2: {tokenUrl: "$1/token", clientId: app, clientSecret: "\${SECRET}", grant: $2}
YAML
    SECRET=app-s3cret "$restest" run "$1/openapi.json" --url "$1" --auth-file auth.yaml --store \
        --budget "$seconds" --set checks.authNotEnforced=false "${@:3}" >screen.txt 2>&1
}

# judge URL NAME
judge() {
    local counts
    counts=$(curl -sS "$1/counts")
    echo "$2, $seconds s: $counts"
    jq -e --argjson expiries "$((seconds / 2))" \
        '.signed / (.signed + (.unsigned // 0)) > 0.97 and .signIns <= $expiries * 1.2 + 2
        and .signIns >= $expiries - 1 and .refusedSignIns == null' <<<"$counts" >/dev/null ||
        fail "$2: too few requests were signed in, or too many sign-ins were made"
    if grep -raE 'app-s3cret|ana-pa55word|first-refresh-token|Bearer [A-Za-z0-9]{20}' screen.txt restest-out; then
        fail "$2: a secret was written"
    fi
}

openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem 2>/dev/null
serve plain
serve tls ca.pem key.pem
plain=http://127.0.0.1:$(<plain.port)
tls=https://127.0.0.1:$(<tls.port)

for grant in client_credentials 'password, username: ana, password: ana-pa55word' \
    'refresh_token, refreshToken: first-refresh-token'; do
    run "$plain" "$grant" || fail "$(cat screen.txt)"
    judge "$plain" "${grant%%,*}"
done

code=0
run "$plain" 'password, username: ana, password: wr0ng-guess' || code=$?
[ "$code" = 5 ] || fail "a wrong password gave exit $code"
grep -q invalid_grant screen.txt || fail "the server's answer is not shown: $(cat screen.txt)"
[ "$(curl -sS "$plain/counts")" = '{"refusedSignIns": 1}' ] || fail "a wrong password was retried"

port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
printf 'Listen 127.0.0.1\nPort %s\nBasicAuth ana pr0xy-word\nLogLevel Connect\n' "$port" >proxy.conf
timeout 600 tinyproxy -d -c proxy.conf >proxy.log &
curl -s -o /dev/null --retry 20 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port"
proxy=http://ana:pr0xy-word@127.0.0.1:$port

HTTP_PROXY=$proxy run "$plain" client_credentials || fail "$(cat screen.txt)"
grep -q "GET $plain/books" proxy.log || fail "the proxy saw no request"

HTTPS_PROXY=$proxy run "$tls" client_credentials --ca-file ca.pem || fail "$(cat screen.txt)"
grep -q "CONNECT ${tls#https://}" proxy.log || fail "the proxy saw no tunnel"

if HTTPS_PROXY=127.0.0.1:$port run "$tls" client_credentials --ca-file ca.pem; then
    fail "the proxy let a run through with no password"
fi
grep -q 'wants a password' screen.txt || fail "no advice on the proxy: $(cat screen.txt)"

#!/usr/bin/env bash
# Runs exported tests with the real programs: sh, pytest, Hurl, and Redocly's runner of Arazzo.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need jq
need node nodejs
need npm
need_python --requirement tests/requirements.txt
mkdir -p "$tools/export"
cp tests/extra/export/package.json "$tools/export"
(cd "$tools/export" && npm install --silent --no-audit --no-fund)
export PATH="$tools/export/node_modules/.bin:$tools/hurl/bin:$PATH"

# Hurl's package for npm only downloads a release, so it is built from its crate.
if [ ! -x "$tools/hurl/bin/hurl" ]; then
    dpkg -s libclang-dev libcurl4-openssl-dev libssl-dev libxml2-dev pkg-config >/dev/null 2>&1 ||
        apt_install libclang-dev libcurl4-openssl-dev libssl-dev libxml2-dev pkg-config
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --locked --root "$tools/hurl" hurl@8.0.1
fi

cargo test --locked --test e2e -- --ignored "${@:-export::}"

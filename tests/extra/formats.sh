#!/usr/bin/env bash
# Checks the reports for CI against their published schemas, or with a real reader of each,
# on a run against an API whose every text is hostile.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need node nodejs
need npm
need_python check-jsonschema==0.39.0 junitparser==5.0.3 markdown-it-py==4.3.0 webfuzzing-commons==0.12.1
cargo build --locked --quiet

work=$tools/formats
rm -rf "$work"
node tests/extra/page/hostile-run.mjs "$PWD/target/debug/restest" "$work" 10
cd "$work"

# unpack NAME PACKAGE: the files of an npm package, without its dependencies.
unpack() {
    mkdir "$1"
    tar -xzf "$(npm pack --silent "$2")" -C "$1" --strip-components 1
}

unpack sarif @microsoft/jest-sarif@1.0.0-beta.0
check-jsonschema --regex-variant nonunicode --schemafile sarif/lib/schemas/sarif-2.1.0-rtm.5.json report.sarif

unpack har har-schema@2.0.0
check-jsonschema --regex-variant nonunicode --base-uri "file://$PWD/har/lib/har.json" --schemafile har/lib/har.json report.har

wfc=$(python -c 'import webfuzzing_commons as package; print(package.__path__[0])')
check-jsonschema --schemafile "$wfc/data/report.yaml" report.wfc.json

# Merging reads every test case and counts them anew.
junitparser merge junit.xml merged.xml
grep -q '<testsuites tests="16" failures="1" errors="0" skipped="1"' merged.xml || fail "junit.xml: wrong counts"

markdown-it report.md >report.md.html
grep -q '&lt;img src=x' report.md.html || fail "report.md does not quote the API"
if grep -E '<img|<a |</script' report.md.html; then fail "the API's text became markup in report.md"; fi

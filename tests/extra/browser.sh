#!/usr/bin/env bash
# Lints and type-checks the script of report.html, then tries the page in headless Chromium.
# Screenshots are left in target/tools/page/runs.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need node nodejs
need npm
need chromium
need jq
cargo build --locked --quiet
restest=$PWD/target/debug/restest

# Node finds packages only above a script, so the scripts go to where the packages are.
work=$tools/page
rm -rf "$work/page" "$work/runs"
mkdir -p "$work/runs"
cp -r tests/extra/page/. templates/page "$work"
cd "$work"
npm install --silent --no-audit --no-fund
npx eslint ./*.mjs page
npx tsc

node hostile-run.mjs "$restest" runs/hostile 0
node hostile-run.mjs "$restest" runs/large 1000
"$restest" demo --out runs/restest-demo --budget 1m --seed 1 --set engine.maxConcurrency=1 \
    --set schedule.stopAfterRequests=true --set schedule.requestsBeforeStopping=2000 >/dev/null
"$restest" merge runs/hostile runs/restest-demo runs/missing --out runs/merged >/dev/null 2>&1 || [ $? = 3 ]
RESTEST=$restest RUNS=$PWD/runs CHROMIUM=$(command -v chromium) node --test-reporter=spec page.test.mjs

#!/bin/sh
# Measures what share of a run's error bugs come back on a fresh server.
#
#   tests/benchmarks/replay.sh [TARGET...]
#
# Each target gets a run, then a replay on another fresh copy of its server. With REPORTS set to a
# folder that `arena run --keep` wrote, the runs kept there are replayed instead.
# Also: RESTEST_BIN, ARENA, BUDGET (60s).
# shellcheck disable=SC2016  # The arena sets its variables for the inner shell.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
arena=${ARENA:-$root/tests/arena/arena}
export RESTEST_BIN="${RESTEST_BIN:-$root/target/release/restest}" BUDGET="${BUDGET:-60s}"
work=$root/target/replay
mkdir -p "$work"
[ $# -gt 0 ] || set -- chroma girder gitea kinto label-studio meilisearch powerdns prefect \
    temporal unleash wiremock zenml

all=0
back=0
for target; do
    export OUT="$work/$target"
    if [ -n "${REPORTS:-}" ]; then
        OUT=$(find "$REPORTS" -path "*/$target-*" -name report.json | head -n 1)
    else
        # Finding errors gives exit 1.
        "$arena" serve "$target" -- sh -c '"$RESTEST_BIN" run "$ARENA_SPEC" --url "$ARENA_URL" \
            ${ARENA_AUTH:+--auth "$ARENA_AUTH"} --budget "$BUDGET" --out "$OUT"' \
            >"$work/$target-run.log" 2>&1 || true
        OUT=$OUT/report.json
    fi
    ids=$(python3 -c 'import json, sys
for bug in json.load(open(sys.argv[1]))["bugs"]:
    if bug["severity"] == "error":
        print(bug["id"])' "$OUT")
    [ -n "$ids" ] || { echo "$target: no error bugs"; continue; }
    IDS=$ids "$arena" serve "$target" -- sh -c '"$RESTEST_BIN" replay "$OUT" $IDS --url "$ARENA_URL" \
        --document "$ARENA_SPEC" ${ARENA_AUTH:+--auth "$ARENA_AUTH"}' >"$work/$target.log" 2>&1 || true
    bugs=$(echo "$ids" | wc -l)
    there=$(grep -c '^B[0-9a-z-]*  still there' "$work/$target.log" || true)
    echo "$target: $there of $bugs"
    all=$((all + bugs))
    back=$((back + there))
done
echo "in all: $back of $all; each bug's fate is in $work/TARGET.log"

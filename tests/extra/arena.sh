#!/usr/bin/env bash
# Lints, type-checks and tests the arena's referee and witness. Starts none of its servers.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need node nodejs
need npm
python3 -B tests/arena/test_arena.py

mkdir -p "$tools/arena"
cp tests/extra/page/{package.json,tsconfig.json,eslint.config.mjs} tests/arena/arenalib/*.mjs "$tools/arena"
cd "$tools/arena"
npm install --silent --no-audit --no-fund
npx eslint ./*.mjs
npx tsc

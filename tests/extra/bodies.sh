#!/usr/bin/env bash
# Sends each kind of body to a real server-side parser, and opens each upload with a real reader.
# shellcheck source=tests/tools.sh
source "$(dirname "$0")/../tools.sh"

need_python --requirement tests/requirements.txt
cargo build --locked --quiet
python -B tests/extra/bodies/parse_bodies.py target/debug/restest

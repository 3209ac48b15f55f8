# shellcheck shell=bash
# Sourced by the test scripts: moves to the project's root and installs tools on demand.
# Tools that are not system packages go under target/tools, and onto PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/target/tools
export PATH="$tools/python/bin:$tools/conda/bin:$PATH:$HOME/.cargo/bin"

step() { printf '\n== %s\n' "$*"; }

fail() {
    echo "failed: $*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
    have apt-get || fail "install $* and run this again"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# need COMMAND [PACKAGE]: installs the Debian package unless the command is there.
need() { have "$1" || apt_install "${2:-$1}"; }

# need_python REQUIREMENT...: installs into the tests' own virtual environment.
need_python() {
    if [ ! -x "$tools/python/bin/pip" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
        python3 -m venv "$tools/python"
    fi
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

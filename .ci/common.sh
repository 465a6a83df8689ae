# shellcheck shell=bash
# Sourced by every step: strict mode, the checkout as the working folder, and shared helpers.
set -euo pipefail
cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

# Steps run side by side, so they take turns at apt, and at the other installers.
mkdir -p .deps

# For `meson test`. Two steps share the cores, and a timeout is only there to end a hang.
# shellcheck disable=SC2034
test_flags=(--print-errorlogs --timeout-multiplier 10)

# Installs Debian packages.
need() {
    flock .deps/apt.lock ./run setup apt "$@"
}

setup() {
    flock .deps/setup.lock ./run setup "$@"
}

# Lists the project's files that match the patterns, new ones included, each ending in NUL.
sources() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

# configure FOLDER [OPTION...]: a build with llama.cpp and every optional part, in which a warning
# is an error.
configure() {
    local folder=$1
    shift
    need meson ninja-build pkg-config gcc g++ libcmocka-dev libjson-c-dev libhwy-dev libsimde-dev
    [[ -e $folder/build.ninja ]] && return 0
    setup llama
    meson setup "$folder" --werror -Dauto_features=enabled "-Dllama=$PWD/.deps/llama" "$@"
}

configure_gcc() {
    CC=gcc CXX=g++ configure build-gcc
}

configure_clang() {
    need clang
    CC=clang CXX=clang++ configure build-clang
}

# may_not_skip FOLDER REGEX: in its last test run, these skipped only for want of outside data.
may_not_skip() {
    python3 tests/skips.py "$1" --require "$2"
}

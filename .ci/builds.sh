# shellcheck shell=bash
# Sourced by the steps that build for other CPUs, systems and build tools. It is not a step.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need meson ninja-build pkg-config gcc g++ libc6-dev
# shellcheck disable=SC2034
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$output"$'\n'"failed: $*"
}

# refused MESSAGE COMMAND...: the command fails, and says why.
refused() {
    local output
    if output=$("${@:2}" 2>&1); then fail "$output"$'\n'"should have failed: ${*:2}"; fi
    grep -qF -- "$1" <<<"$output" || fail "$output"$'\n'"should have said '$1': ${*:2}"
}

# says LINE COMMAND...: the command succeeds, and prints a line that matches the pattern.
says() {
    local output
    output=$("${@:2}" 2>&1) || fail "$output"$'\n'"failed: ${*:2}"
    tr -d '\r' <<<"$output" | grep -Ex -- "$1" | sort -u ||
        fail "$output"$'\n'"should have said '$1': ${*:2}"
}

# golden 'SET...' COMMAND...: the golden vectors match, and ran on exactly those kernel sets.
golden() {
    local output ran
    output=$("${@:2}" 2>&1) || fail "$output"$'\n'"failed: ${*:2}"
    ran=$(sed -nE 's/^(\w+): ([1-9][0-9]*) of \2 vectors match\r?$/\1/p' <<<"$output" | xargs)
    [[ $ran == "$1" ]] || fail "$output"$'\n'"ran on '$ran' and not on '$1': ${*:2}"
    echo "golden vectors match on $ran"
}

# What the system, rather than the library's own probe, says that this CPU can run.
native_sets=scalar
if grep -qw avx2 /proc/cpuinfo; then native_sets+=' avx2'; fi
if grep -qw avx512f /proc/cpuinfo; then native_sets+=' avx512'; fi

# core FOLDER [OPTION...]: builds the core library alone, where a warning is an error.
core() {
    [[ -e $1/build.ninja ]] || quietly meson setup "$1" --werror -Dauto_features=disabled "${@:2}"
    quietly meson compile -C "$1" logitsieve:static_library
}

# Builds both libraries, unoptimised and with their types described, in build-debug.
debug_libraries() {
    need libjson-c-dev
    CC=gcc core build-debug --buildtype=debug -Djson=enabled
    quietly meson compile -C build-debug logitsieve:shared_library logitsieve-json:shared_library
}

# The start of a command that runs an AArch64 program.
# shellcheck disable=SC2034
on_aarch64=(qemu-aarch64 -L /usr/aarch64-linux-gnu)

# each FUNCTION CASE...: calls the function with each case's words, on every core.
each() {
    local function=$1 case words passed
    shift
    passed=$(mktemp -p "$scratch")
    for case; do
        while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
        read -ra words <<<"$case"
        {
            "$function" "${words[@]}"
            echo >>"$passed"
        } 2>&1 | sed "s|^|$case: |" &
    done
    wait
    (($(wc -l <"$passed") == $#)) || fail "$function failed in a case above"
}

# Makes a folder outside the checkout, with the consumers' sources alone, the working folder.
leave_checkout() {
    cp -r tests/consumers/. tests/golden/. "$scratch"
    cd "$scratch"
}

# consumes COMMAND...: the consumer runs, and by default on the best kernel set.
consumes() {
    says "logitsieve .* chose b on ${native_sets##* }" "$@"
}

#!/usr/bin/env bash
# Replays each fuzz target's corpus under AddressSanitizer and UndefinedBehaviorSanitizer.
#   .ci/fuzz.sh TARGET SECONDS   fuzzes one target instead, starting from its corpus
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need clang libclang-rt-dev xz-utils
flags='-fsanitize=fuzzer-no-link,float-cast-overflow -fno-sanitize-recover=all'
CC=clang CXX=clang++ configure build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
    -Doptimization=1 -Ddebug=true "-Dc_args=$flags"
ninja -C build-fuzz fuzzers

# fuzz TARGET FLAG...
fuzz() {
    local corpus=build-fuzz/corpus/$1
    mkdir -p "$corpus"
    tar -xf "tests/fuzz/corpus/$1.tar.xz" -C "$corpus"
    "build-fuzz/tests/fuzz/fuzz-$1" "$corpus" -timeout=60 "-artifact_prefix=build-fuzz/$1-" "${@:2}"
}

if (($#)); then
    fuzz "$1" "-max_total_time=${2:?give the time in seconds}" -max_len=1024 -print_final_stats=1
    exit
fi
# By the sources, so that a target with no corpus fails.
grep -l '^int LLVMFuzzerTestOneInput(.*{' tests/fuzz/*.c | while read -r source; do
    target=$(basename "$source" .c)
    echo "-- $target"
    fuzz "$target" -runs=0
done

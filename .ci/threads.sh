#!/usr/bin/env bash
# Threads that share a vocabulary, a grammar and options, under ThreadSanitizer.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need clang libclang-rt-dev
CC=clang CXX=clang++ configure build-threads -Db_sanitize=thread -Db_lundef=false \
    -Doptimization=1 -Ddebug=true
ninja -C build-threads tests/test-threads

# Older runtimes cannot cope with the address randomisation of newer kernels.
runner=()
if setarch --addr-no-randomize true 2>/dev/null; then runner=(setarch --addr-no-randomize); fi
TSAN_OPTIONS=halt_on_error=1 "${runner[@]}" build-threads/tests/test-threads

#!/usr/bin/env bash
# The tests under AddressSanitizer and UndefinedBehaviorSanitizer.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

flags='-fsanitize=float-cast-overflow -fno-sanitize-recover=all'
CC=gcc CXX=g++ configure build-sanitizers -Db_sanitize=address,undefined -Db_lundef=false \
    -Doptimization=1 -Ddebug=true "-Dc_args=$flags" "-Dcpp_args=$flags"
UBSAN_OPTIONS=print_stacktrace=1 LSAN_OPTIONS=suppressions=$PWD/.ci/leaks.txt \
    meson test -C build-sanitizers --no-suite slow "${test_flags[@]}"

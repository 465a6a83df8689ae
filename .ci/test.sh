#!/usr/bin/env bash
# The tests as a user runs them, except that a warning from gcc is an error, and that the comparisons
# with llama.cpp may not skip.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

configure_gcc
ninja -C build-gcc -k 0
LSV_BUILD=$PWD/build-gcc ./run test "${test_flags[@]}"
may_not_skip build-gcc 'llama|peer' >/dev/null

#!/usr/bin/env bash
# Everything builds without a warning under clang too, and passes its tests.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

configure_clang
ninja -C build-clang -k 0
meson test -C build-clang --no-suite slow "${test_flags[@]}"

#!/usr/bin/env bash
# Everything builds without a warning under gcc and clang, and passes its tests under clang too.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

configure_gcc
ninja -C build-gcc
configure_clang
ninja -C build-clang
meson test -C build-clang --no-suite slow --print-errorlogs

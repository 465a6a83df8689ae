#!/usr/bin/env bash
# The tests that take too long for ./run test. None may skip, but for want of ../shared, or of
# SmolLM2 where only GPT-2 can be fetched.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

setup python
setup model
configure_gcc
meson test -C build-gcc --suite slow --print-errorlogs --timeout-multiplier 2
may_not_skip build-gcc .

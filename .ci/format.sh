#!/usr/bin/env bash
# clang-format on all C and C++.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need clang-format
sources '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror

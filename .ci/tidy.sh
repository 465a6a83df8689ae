#!/usr/bin/env bash
# clang-tidy on all C and C++, or on the files named. Headers are checked through their users.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need clang-tidy
configure_clang
ninja -C build-clang build.ninja >/dev/null

# clang-tidy checks a file once for each target that compiles it. Once is enough.
mkdir -p build-clang/tidy
python3 - <<'END'
import json
with open("build-clang/compile_commands.json") as file:
    first = {entry["file"]: entry for entry in reversed(json.load(file))}
with open("build-clang/tidy/compile_commands.json", "w") as file:
    json.dump(list(first.values()), file)
END

(($#)) || set -- '*.c' '*.cpp'
sources "$@" ':!src/kernels/neon.c' |
    xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build-clang/tidy --quiet 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'

# No build here compiles the NEON kernels, so they are checked as AArch64.
need gcc-aarch64-linux-gnu libc6-dev-arm64-cross
clang-tidy --quiet src/kernels/neon.c -- --target=aarch64-linux-gnu -std=c11 -Iinclude -Isrc

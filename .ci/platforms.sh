#!/usr/bin/env bash
# The golden vectors on other C libraries and word sizes. For systems that cannot run here, the core
# compiles and links.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need python3 python3-venv musl-tools gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user \
    clang lld wasi-libc libclang-rt-dev-wasm32 nodejs
zig=("$checkout/.deps/zig/bin/python" -m ziglang)
[[ -e .deps/zig ]] || python3 -m venv .deps/zig
quietly .deps/zig/bin/python -m pip install ziglang==0.17.1

python3 src/package/amalgamate.py "$scratch"
leave_checkout

# build NAME COMPILER...: the single file, with the consumer and the golden vectors.
build() {
    "${@:2}" -std=c11 -Wall -Wextra -Werror -c logitsieve.c -o "$1.o"
    for program in consumer golden; do
        "${@:2}" -I"$checkout/include" $program.c "$1.o" -lm -o "$1-$program"
    done
}

# runs NAME 'SET...' [RUNNER...]: the consumer also shows that the system gives a seed.
runs() {
    says "logitsieve .* chose b on ${2##* }" "${@:3}" "./$1-consumer"
    golden "$2" "${@:3}" "./$1-golden"
}

try_musl() {
    build musl musl-gcc -static
    runs musl "$native_sets"
}

# Through Meson, which must turn from x87 to SSE. Optimised, as that is where x87 would show.
try_x86() {
    quietly meson setup x86 "$checkout" --cross-file "$checkout/.ci/cross/i686.ini" --werror \
        -Dauto_features=disabled -Ddefault_library=static -Doptimization=1
    quietly meson compile -C x86 logitsieve
    for program in consumer golden; do
        i686-linux-gnu-gcc -static -I"$checkout/include" $program.c x86/src/liblogitsieve.a -lm \
            -o x86-$program
    done
    runs x86 scalar qemu-i386
}

try_wasm() {
    build wasm clang --target=wasm32-wasi -O1 -Wl,-z,stack-size=1048576 -Qunused-arguments
    runs wasm scalar node --no-warnings --experimental-wasi-unstable-preview1 "$checkout/.ci/wasi.mjs"
}

try_zig() {
    build "$1" "${zig[@]}" cc -target "$1" -g0 -fno-sanitize=undefined
    echo links
}

# The symbols are those of 2.17, which this machine's glibc still has.
try_old_glibc() {
    try_zig x86_64-linux-gnu.2.17
    runs x86_64-linux-gnu.2.17 "$native_sets"
}

try() {
    "try_$1" "${@:2}"
}
each try x86 wasm musl old_glibc 'zig '{aarch64-macos,x86_64-macos,x86_64-freebsd}

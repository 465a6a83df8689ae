#!/usr/bin/env bash
# The single-file library needs no flags, and under loose ones gives the same tokens or is refused.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need python3 clang libjson-c-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
python3 src/package/amalgamate.py "$scratch"
leave_checkout
# The golden vectors include the installed name of the header.
mkdir logitsieve
cp logitsieve.h logitsieve/

gcc -O2 -I. -c golden.c -o golden.o
aarch64-linux-gnu-gcc -O2 -I. -c golden.c -o golden-aarch64.o

# same_tokens COMPILER FLAG...
same_tokens() {
    local name="$*"
    name=./built${name// /}
    "$@" -Wall -Wextra -Wshadow -pedantic -Werror -c logitsieve.c -o "$name.o"
    if [[ $* == *aarch64* ]]; then
        aarch64-linux-gnu-gcc "$name.o" golden-aarch64.o -lm -o "$name"
        golden 'scalar neon' "${on_aarch64[@]}" "$name"
    else
        gcc "$name.o" golden.o -lm -o "$name"
        golden "$native_sets" "$name"
    fi
}

# no_tokens COMPILER FLAG...
no_tokens() {
    # The prologue is what refuses, and leaving out the rest saves compiling it.
    sed '/^#include "logitsieve.h"/,$d' logitsieve.c |
        refused 'logitsieve needs IEEE arithmetic' "$@" -x c -c - -o "$BASHPID.o"
    echo refused
}

arm_clang='clang --target=aarch64-linux-gnu'
each same_tokens {gcc,clang}' -O2' 'gcc -O2 -march=native' \
    'clang -O1 -march=native -funsafe-math-optimizations -fno-honor-infinities' \
    'aarch64-linux-gnu-gcc -O2' "$arm_clang -O1" \
    'gcc -std=c11' 'clang -std=c11 -ffast-math -fno-finite-math-only'
each no_tokens {gcc,clang}' -O2 '{-ffast-math,-Ofast,-ffinite-math-only} \
    {gcc,clang}' -O2 -ffast-math -fno-finite-math-only' \
    {gcc,"$arm_clang"}' -O2 '{-funsafe-math-optimizations,-freciprocal-math,-fno-signed-zeros} \
    {clang,"$arm_clang"}' -O2 -ffp-contract=fast'

# It picks its kernels as it runs, and has no symbol that could meet one of the host's.
for object in built{gcc,clang}-O2.o; do
    gcc -DAMALGAMATION consumer.c "$object" -lm -o consumer
    consumes ./consumer
    golden scalar qemu-x86_64 -cpu qemu64 "./${object%.o}"
    golden 'scalar avx2' qemu-x86_64 -cpu Haswell "./${object%.o}"
    if nm --extern-only --defined-only --format=just-symbols "$object" | grep -v '^lsv_'; then
        fail "$object defines the symbols above"
    fi
done

read -ra json_c <<<"$(pkg-config --cflags --libs json-c)"
gcc -DAMALGAMATION -DWITH_JSON -DLSV_WITH_JSON consumer.c logitsieve.c "${json_c[@]}" -lm -o consumer
says 'read JSON' ./consumer

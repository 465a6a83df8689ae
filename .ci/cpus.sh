#!/usr/bin/env bash
# Every kernel set passes the kernels' tests, and gives the golden tokens however it is built.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need clang gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libcmocka-dev libsimde-dev

# Unpacks Debian's arm64 cmocka, with package lists of its own so that the system's stay as they are.
cmocka=$checkout/.deps/cmocka-arm64
fetch_cmocka() (
    apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache")
    cd "$scratch"
    mkdir -p lists/partial cache "$checkout/.deps"
    quietly "${apt[@]}" update
    quietly "${apt[@]}" download libcmocka0 libcmocka-dev
    for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
    mv unpacked "$cmocka"
)
[[ -d $cmocka ]] || fetch_cmocka
cmocka_lib=$cmocka/usr/lib/aarch64-linux-gnu

# try_build CPU COMPILER LEVEL: the golden vectors, in a plain host and in a -ffast-math one.
try_build() {
    local folder=build-$1-$2-O$3 options=("-Doptimization=$3" -Ddefault_library=static)
    local cc=("$2") run=() sets=$native_sets
    [[ $2$3 != gcc3 ]] || options+=(-Dtests=enabled)
    if [[ $1 == aarch64 ]]; then
        cc=(aarch64-linux-gnu-gcc) run=("${on_aarch64[@]}") sets='scalar neon'
        options+=(--cross-file .ci/cross/aarch64-gcc.ini --cross-file ".ci/cross/aarch64-$2.ini")
        PKG_CONFIG_SYSROOT_DIR=$cmocka PKG_CONFIG_PATH=$cmocka_lib/pkgconfig \
            core "$folder" "${options[@]}"
    else
        CC=$2 core "$folder" "${options[@]}"
    fi

    local host=(-O2 -Iinclude tests/golden/golden.c "$folder/src/liblogitsieve.a" -lm)
    "${cc[@]}" "${host[@]}" -o "$folder/golden"
    "${cc[@]}" -ffast-math tests/cpus/flush_to_zero.c "${host[@]}" -o "$folder/golden-ftz"
    golden "$sets" "${run[@]}" "$folder/golden"
    printf 'with flush-to-zero, '
    golden "$sets" "${run[@]}" "$folder/golden-ftz"
}
each try_build {aarch64,x86_64}' '{gcc,clang}' '{3,0}

# emulate CPU SET...: an instruction that the CPU lacks would stop the program.
emulate() {
    golden "${*:2}" qemu-x86_64 -cpu "$1" "$x86/golden"
    says "logitsieve .* on ${*: -1}" qemu-x86_64 -cpu "$1" "$x86/tests/consumers/consumer"
}
x86=build-x86_64-gcc-O3
arm=build-aarch64-gcc-O3
quietly ninja -C "$x86" tests/consumers/consumer tests/cpus/simde-{golden,kernel-sets,sieve-equivalence}
quietly ninja -C "$arm" tests/consumers/consumer tests/test-{kernel-sets,elementary,sieve-equivalence}
each emulate 'qemu64 scalar' 'IvyBridge scalar' 'Haswell,-xsave scalar' 'Haswell scalar avx2'

# SIMDe runs whether or not this CPU has AVX-512, so that this path is never left untried.
try_simde() {
    says 'AVX-512 through SIMDe: [1-9][0-9]* loads' "$x86/tests/cpus/simde-$1"
}
golden 'scalar avx512' qemu-x86_64 -cpu qemu64 "$x86/tests/cpus/simde-golden"
each try_simde sieve-equivalence kernel-sets golden

# try_neon PROGRAM PATTERN...: with a fifth of the property test's rounds, as emulation is slow.
try_neon() {
    says "${*:2}" "${on_aarch64[@]}" -E "LD_LIBRARY_PATH=$cmocka_lib" -E LSV_TEST_ROUNDS=0.2 \
        "$arm/tests/$1"
}
each try_neon 'test-sieve-equivalence comparing neon' 'test-kernel-sets comparing neon' \
    'test-elementary .*PASSED.*' 'consumers/consumer logitsieve .* on neon'

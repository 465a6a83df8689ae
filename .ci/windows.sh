#!/usr/bin/env bash
# MinGW builds the static library and the DLL, and both give the golden tokens under Wine.
# So does clang-cl's build.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need gcc-mingw-w64-x86-64-win32 wine wine64 cmake clang clang-tools lld llvm
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver --kill || true; wineserver --wait; rm -rf -- "$scratch"' EXIT
mingw=x86_64-w64-mingw32
leave_checkout
quietly wineboot --init

try_programs() {
    consumes wine "$1/consumer.exe"
    golden "$native_sets" wine "$1/golden.exe"
}

# try_library static|shared OPTIMISATION
try_library() {
    local prefix=$scratch/$1-prefix imports=0
    quietly meson setup "$1-build" "$checkout" --cross-file "$checkout/.ci/cross/mingw.ini" \
        --werror --prefix="$prefix" -Ddefault_library="$1" -Doptimization="$2"
    quietly meson install -C "$1-build"
    quietly cmake -S cmake -B "$1" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$mingw-gcc \
        -DCMAKE_PREFIX_PATH="$prefix"
    quietly cmake --build "$1"
    $mingw-gcc -O2 golden.c -I"$prefix/include" -L"$prefix/lib" -llogitsieve -o "$1/golden.exe"
    if [[ $1 == shared ]]; then cp "$prefix/bin/liblogitsieve-1.dll" "$1" && imports=2; fi
    [[ $($mingw-objdump -p "$1"/*.exe | grep -c 'DLL Name: liblogitsieve') == "$imports" ]] ||
        fail "the programs did not link the $1 library"
    try_programs "$1"
}

# Unoptimised code keeps its vectors on the stack, which Windows does not align for them.
try_amalgamation() {
    local folder=amalgamation$1
    python3 "$checkout/src/package/amalgamate.py" "$folder"
    $mingw-gcc "$1" -Wall -Wextra -Werror -c "$folder/logitsieve.c" -o "$folder/logitsieve.o"
    if $mingw-objdump -d "$folder/logitsieve.o" | grep -E 'vmov(ap|dqa).*%[yz]mm'; then
        fail "the moves above need an alignment that Windows does not give"
    fi
    for program in consumer golden; do
        $mingw-gcc -O2 -I"$checkout/include" $program.c "$folder/logitsieve.o" -o "$folder/$program.exe"
    done
    try_programs "$folder"
}

# With AVX2 on, clang-cl fuses unless it is told not to.
try_clang_cl() {
    local flags="/arch:AVX2 /GS- /Zl /FI$checkout/.ci/cross/clang-cl.h"
    # Debian gives these programs their plain names only in LLVM's own folder.
    PATH=$(llvm-config --bindir):$PATH
    # shellcheck disable=SC2086
    clang-cl $flags /imsvc/usr/$mingw/include /O1 /c /Fofused.obj /Tc fused.c
    says '.*vfmadd.*' llvm-objdump -d fused.obj >/dev/null

    quietly meson setup clang-cl "$checkout" --cross-file "$checkout/.ci/cross/clang-cl.ini" \
        -Dauto_features=disabled -Ddefault_library=static -Doptimization=1 "-Dc_args=$flags"
    quietly meson compile -C clang-cl logitsieve
    llvm-objdump -d clang-cl/src/liblogitsieve.a >clang-cl/code
    grep -q vmulss clang-cl/code || fail "AVX was not on"
    if grep -E 'vfn?m(add|sub)' clang-cl/code; then fail "clang-cl fused the operations above"; fi
    echo "nothing is fused"

    [[ $native_sets == *avx2* ]] || return 0
    for program in consumer golden; do
        $mingw-gcc -I"$checkout/include" $program.c clang-cl/src/liblogitsieve.a \
            -Wl,--defsym=__chkstk=___chkstk_ms -o clang-cl/$program.exe
    done
    native_sets=scalar try_programs clang-cl
}
echo 'float fused(float x, float y, float z) { return x * y + z; }' >fused.c

try() {
    "try_$1" "${@:2}"
}
each try 'library shared 3' 'amalgamation -O2' clang_cl 'library static 0' 'amalgamation -O0'

#!/usr/bin/env bash
# Each public header compiles alone as C99 and as C++11, and so does the README's example as C.
# The version is the same wherever it is written.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need clang
setup llama
strict=(-Iinclude -isystem .deps/llama/include -Wall -Wextra -pedantic -Werror -fsyntax-only)

for header in include/logitsieve/*; do
    # Twice, to try its guard.
    printf '#include <%s>\n' "${header#include/}"{,} >"$scratch/twice"
    for compiler in gcc clang; do
        [[ $header == *.hpp ]] || "$compiler" -x c -std=c99 "${strict[@]}" "$scratch/twice"
        "$compiler" -x c++ -std=c++11 -fno-exceptions "${strict[@]}" "$scratch/twice"
    done
    echo "$header compiles alone"
done

fence='```'
[[ $(grep -cx "${fence}c" README.md) == 1 ]] || fail "README.md should have exactly one C block"
sed -n "/^${fence}c\$/,/^$fence\$/{/^$fence/!p}" README.md >"$scratch/readme.c"
grep -q 'lsv_chain_' "$scratch/readme.c" || fail "README.md's C block does not use a chain"
gcc -std=c99 "${strict[@]}" -Wno-unused-function "$scratch/readme.c"
echo "README.md's example compiles"

read -r string major minor patch < <(
    echo LSV_VERSION LSV_VERSION_MAJOR LSV_VERSION_MINOR LSV_VERSION_PATCH |
        gcc -E -P -imacros include/logitsieve/base.h - | xargs
)
meson_version=$(meson introspect meson.build --projectinfo |
    python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])')
[[ $string == "$major.$minor.$patch" && $string == "$meson_version" ]] ||
    fail "base.h says $string and $major.$minor.$patch, and meson.build says $meson_version"
echo "the version is $string in the string, the numbers and meson.build"

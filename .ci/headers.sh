#!/usr/bin/env bash
# Each public header compiles alone as C99 and as C++11, and so does the README's example as C.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need clang
./run setup llama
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

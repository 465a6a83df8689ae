#!/usr/bin/env bash
# A program built against a release's headers runs on today's library, and on one whose structs have
# grown.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need python3
debug_libraries
sanitize=(gcc -g '-fsanitize=address,undefined' -fno-sanitize-recover=all)
read -ra json_c <<<"$(pkg-config --cflags --libs json-c)"
today=("$checkout"/build-debug/src/{liblogitsieve,json/liblogitsieve-json}.so
    "-Wl,-rpath,$checkout/build-debug/src:$checkout/build-debug/src/json")

# structs FOLDER: the public structs of those headers that carry their size.
structs() {
    grep -h -B1 '^    size_t size;' "$1"/logitsieve/*.h | sed -nE 's/^typedef struct (lsv_\w+) \{$/\1/p'
}

grown=$scratch/grown
mkdir "$grown"
cp -r LICENSE include src "$grown"
for struct in $(structs include); do
    sed -i "s/^} $struct;/    uint64_t grown;\n&/" "$grown"/include/*/*.h
done
[[ $(cat "$grown"/include/*/*.h | grep -c ' grown;') == "$(structs include | wc -l)" ]] ||
    fail "not every struct has grown"
python3 "$grown/src/package/amalgamate.py" "$grown"
"${sanitize[@]}" -DLSV_WITH_JSON "${json_c[@]}" -c "$grown/logitsieve.c" -o "$grown/logitsieve.o"

# try HEADERS LIBRARY...
try() {
    "${sanitize[@]}" -I"$1" "$program" "${@:2}" -lm -o "$scratch/program"
    says 'every struct works' "$scratch/program"
}

programs=()
for released in .ci/baseline/*/; do
    version=$(basename "$released")
    program=tests/consumers/structs-$version.c
    programs+=("$program")
    for struct in $(structs "$released"); do
        grep -qw "$struct" "${programs[@]}" || fail "$program does not use $struct"
    done
    echo "-- $version's headers, today's library"
    try "$released" "${today[@]}"
    echo "-- $version's headers, and a library with one more field in each struct"
    try "$released" "$grown/logitsieve.o" "${json_c[@]}"
    echo "-- The grown headers, today's library"
    try "$grown/include" "${today[@]}"
done

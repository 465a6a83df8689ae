#!/usr/bin/env bash
# A program built against 1.0's headers runs on today's library, and on one whose structs have grown.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need python3
program=tests/consumers/structs.c
released=.ci/baseline/1.0
sanitize=(gcc -g '-fsanitize=address,undefined' -fno-sanitize-recover=all)

# structs FOLDER: the public structs of those headers.
structs() {
    sed -nE 's/^typedef struct (lsv_\w+) \{$/\1/p' "$1"/logitsieve/*.h
}
for struct in $(structs $released); do
    grep -qw "$struct" $program || fail "$program does not use $struct"
done

# try HEADERS LIBRARY
try() {
    "${sanitize[@]}" -I"$1" $program "$2" -Wl,-rpath,"$(dirname "$2")" -lm -o "$scratch/program"
    says 'every struct works' "$scratch/program"
}

echo "-- 1.0's headers, today's library"
debug_libraries
try $released "$checkout/build-debug/src/liblogitsieve.so"

echo "-- 1.0's headers, and a library with one more field in each struct"
grown=$scratch/grown
mkdir "$grown"
cp -r LICENSE include src "$grown"
sed -i -E '/^typedef struct lsv_\w+ \{$/,/^\}/ s/^\}/    uint64_t grown;\n}/' "$grown"/include/*/*.h
[[ $(cat "$grown"/include/*/*.h | grep -c ' grown;') == "$(structs include | wc -l)" ]] ||
    fail "not every struct has grown"
python3 "$grown/src/package/amalgamate.py" "$grown"
"${sanitize[@]}" -c "$grown/logitsieve.c" -o "$grown/logitsieve.o"
try $released "$grown/logitsieve.o"

echo "-- The grown headers, today's library"
try "$grown/include" "$checkout/build-debug/src/liblogitsieve.so"

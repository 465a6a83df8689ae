#!/usr/bin/env bash
# What a release promised still holds: the ABI, constants, option names, golden vectors and saved
# state. Additions pass. `.ci/abi.sh --release` adds the present to the baseline, under its version.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need abigail-tools
baseline=.ci/baseline
folder=build-debug
libraries=(src/liblogitsieve src/json/liblogitsieve-json)
lists=(constants fields options golden saved)

debug_libraries

# describe LIBRARY: its ABI as the public headers show it, so opaque handles are free to change.
# They are named by the paths that the compiler saw, as private headers share their base names.
describe() (
    cd $folder
    arguments=()
    for header in ../include/logitsieve/*.h; do arguments+=(--header-file "$header"); done
    abidw "${arguments[@]}" --drop-private-types --exported-interfaces-only --drop-undefined-syms \
        --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --no-parameter-names \
        --type-id-style hash "$1.so"
)

# Enumerators and macros, which programs have compiled into them and libabigail mostly cannot see.
list_constants() {
    local preprocess=(gcc -E -Iinclude -include logitsieve/json.h -include logitsieve/schema.h
        include/logitsieve/logitsieve.h)
    "${preprocess[@]}" | grep -oE '\bLSV_\w+ = -?[0-9]+'
    # An initialiser grows with its struct, and the version moves on, so only their names are kept.
    "${preprocess[@]}" -dM | sed -nE 's/^#define (LSV_(\w+_INIT|VERSION\w*|API)) .*/\1/p; s/^#define LSV_/LSV_/p'
}

# Once a struct has grown, abidiff lets its other changes through too, so its fields are listed.
list_fields() {
    awk -F"'" '/<class-decl / { record = $2 } /<data-member / { offset = $4 / 8 }
        /<var-decl / { print record "." $2, "is at", offset, "with type", $4 }' "$now"/*.abi
}

list_options() {
    gcc -Iinclude tests/consumers/option_names.c $folder/src/liblogitsieve.a -lm -o "$scratch/names"
    "$scratch/names"
}

# One checksum for each vector, so that more can be added.
list_golden() {
    tr -d '\n' <tests/golden/vectors.h | grep -oE '\{"[^}]*\}' | while read -r vector; do
        printf '%s %s\n' "$(cut -d'"' -f2 <<<"$vector"):" "$(sha256sum <<<"${vector// /}" | cut -c-32)"
    done
}

# The tests load these files. This keeps them from being written anew to make those tests pass.
list_saved() {
    sha256sum tests/*/saved-v*/*
}

# keeps_abi OLD NEW
keeps_abi() {
    abidiff --no-default-suppression --suppressions $baseline/allowed.abignore --no-added-syms \
        "$1" "$2" || fail "the ABI has changed: $1"
}

# keeps_lines OLD NEW
keeps_lines() {
    [[ -s $1 ]] || fail "$1 is missing or empty"
    if grep -vxFf "$2" "$1"; then fail "the lines above are gone or changed: $1"; fi
}

now=$scratch/now
mkdir "$now"
for library in "${libraries[@]}"; do describe "$library" >"$now/${library##*/}.abi"; done
for list in "${lists[@]}"; do "list_$list" | LC_ALL=C sort -u >"$now/$list.txt"; done
if grep -l -e "$checkout" -e "'/usr/" "$now"/*; then fail "the files above name this machine's paths"; fi

for release in "$baseline"/*/; do
    for library in "${libraries[@]##*/}"; do
        keeps_abi "$release$library.abi" "$now/$library.abi"
        echo "$release$library: $(grep -c '<elf-symbol ' "$release$library.abi") functions are kept"
    done
    for list in "${lists[@]}"; do
        keeps_lines "$release$list.txt" "$now/$list.txt"
        echo "$release$list: $(wc -l <"$release$list.txt") lines are kept"
    done
done

version=$(sed -nE 's/^#define LSV_VERSION "(\w+\.\w+)\..*/\1/p' include/logitsieve/base.h)
if [[ ${1:-} == --release ]]; then
    mkdir "$baseline/$version" "$baseline/$version/logitsieve"
    cp "$now"/* "$baseline/$version"
    # The headers for llama.cpp and C++ hold no ABI: programs compile them in.
    find include -name '*.h' ! -name 'llama_*' -exec cp -t "$baseline/$version/logitsieve" {} +
fi
[[ -d $baseline/$version ]] || fail "$baseline has no $version: run .ci/abi.sh --release"

# notices GATE FILE EDIT MESSAGE: the last release's gate fails once the edit is made to the present
# description.
notices() {
    sed -E "$3" "$now/$2" >"$scratch/edited"
    refused "$4" "$1" "$release$2" "$scratch/edited"
}
notices keeps_abi liblogitsieve.abi 's/lsv_chain_next/lsv_chain_step/g' 'Removed function'
notices keeps_abi liblogitsieve.abi "s/('LSV_ERROR_NULL' value=')1/\199/" LSV_ERROR_NULL
notices keeps_abi liblogitsieve-json.abi 's/_read_json/_parse_json/g' 'Removed function'
for list in "${lists[@]}"; do
    notices keeps_lines "$list.txt" 's/.$/?/' 'gone or changed'
done
echo "each gate notices a change"

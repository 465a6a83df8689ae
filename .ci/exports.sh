#!/usr/bin/env bash
# The shared libraries export only lsv_ symbols, and the core links only libc and libm.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

core=build-gcc/src/liblogitsieve.so
json=build-gcc/src/json/liblogitsieve-json.so
configure_gcc
meson compile -C build-gcc logitsieve:shared_library logitsieve-json:shared_library

# only PATTERN WHAT: every line of the input, which may not be empty, matches the pattern.
only() {
    local lines
    lines=$(cat)
    if [[ -z $lines ]] || grep -Ev "$1" <<<"$lines"; then
        echo "$2: expected only $1" >&2
        return 1
    fi
    echo "$2: $(wc -l <<<"$lines"), all as expected"
}

for library in "$core" "$json"; do
    # GNU ld also lists the hidden marks at a section's ends, which nothing can link to.
    readelf --wide --dyn-syms "$library" |
        awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $6 != "HIDDEN" && $7 != "UND" { print $8 }' |
        only '^lsv_' "$library exports"
done
objdump -p "$core" | awk '$1 == "NEEDED" { print $2 }' | only '^lib[cm]\.so' "$core links"

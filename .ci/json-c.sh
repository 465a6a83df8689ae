#!/usr/bin/env bash
# The tests of options and JSON on the oldest json-c that we take, and on a recent one. The other
# steps use the system's, which on Debian 12 is 0.16.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need libcmocka-dev libjson-c-dev
folder=build-json-c
[[ -e $folder/build.ninja ]] || quietly meson setup $folder --werror -Doptimization=g \
    -Ddefault_library=static -Djson=enabled -Dtests=enabled -Dtools=disabled

for version in 0.15 0.18; do
    echo "-- json-c $version"
    setup conda json-c $version
    lib=$checkout/.deps/json-c-$version/lib
    quietly meson setup --reconfigure $folder "-Dpkg_config_path=$lib/pkgconfig"
    mapfile -t tests < <(meson test -C $folder --no-rebuild --no-suite slow --list |
        awk '$NF ~ /^(options|json|schema|tool-)/ { print $NF }')
    meson test -C $folder "${test_flags[@]}" "${tests[@]:?}"
    says ".*libjson-c.* => .*/json-c-$version/lib/.*" ldd $folder/tests/test-json-reading
done

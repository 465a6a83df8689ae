#!/usr/bin/env bash
# The last commit can be used through pkg-config, CMake and a Meson wrap, from outside the checkout.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need clang cmake git libjson-c-dev xz-utils
leave_checkout
git clone --quiet "$checkout" clone

echo "-- A plain build, with no cmocka, json-c, C++ compiler or CMake"
PKG_CONFIG_LIBDIR=/nonexistent CMAKE=/nonexistent CXX=/nonexistent \
    quietly meson setup plain clone --buildtype=plain --prefix="$scratch/bare" --libdir=lib
quietly meson install -C plain
[[ ! -e bare/lib/liblogitsieve-json.so ]] || fail "json-c was not hidden"
cc consumer.c -Ibare/include bare/lib/liblogitsieve.a -lm -o consumer
consumes ./consumer

echo "-- Installing from the tarball, and moving the result"
quietly meson dist -C plain --no-tests
mkdir tarball
tar -xf plain/meson-dist/logitsieve-*.tar.xz -C tarball --strip-components=1
quietly meson setup release tarball --prefix=/opt/nowhere -Dtests=disabled -Dtools=disabled \
    -Doptimization=0
quietly meson install -C release --destdir="$scratch/staged"
prefix=$scratch/moved
mv staged/opt/nowhere "$prefix"
rm -r tarball release
lib=$(dirname "$(find "$prefix" -name liblogitsieve.a)")

# links PROGRAM SONAME...: of this project's shared libraries, it loads exactly these.
links() {
    local loaded
    loaded=$(LD_LIBRARY_PATH=$lib ldd "$1" | awk '/logitsieve/ { print $1 }' | LC_ALL=C sort | xargs)
    [[ $loaded == "${*:2}" ]] || fail "$1 loads '$loaded' and not '${*:2}'"
}

echo "-- pkg-config"
# with_pkg_config 'COMPILER ARGUMENT...' PKG_CONFIG_ARGUMENT...
with_pkg_config() {
    local command
    read -ra command <<<"$1 $(PKG_CONFIG_PATH=$lib/pkgconfig \
        pkg-config --define-variable=prefix="$prefix" --cflags --libs "${@:2}")"
    "${command[@]}" -Wall -Wextra -pedantic -Werror -Wl,-rpath,"$lib" -o consumer
}
with_pkg_config 'cc -std=c99 consumer.c' logitsieve
links consumer liblogitsieve.so.1
consumes ./consumer
with_pkg_config 'cc -DWITH_JSON consumer.c' logitsieve-json
links consumer liblogitsieve-json.so.1 liblogitsieve.so.1
says 'read JSON' ./consumer
with_pkg_config 'cc -static consumer.c' --static logitsieve
consumes ./consumer
with_pkg_config 'cc -static -DWITH_JSON consumer.c' --static logitsieve-json
says 'read JSON' ./consumer
with_pkg_config 'c++ -std=c++11 -fno-exceptions -fno-rtti handles.cpp' logitsieve
says 'the handles freed everything' ./consumer

echo "-- CMake"
with_cmake() {
    quietly cmake -S cmake -B "$1" "${@:2}"
    quietly cmake --build "$1"
    consumes "$1/consumer"
}
with_cmake shared -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION=1.0 -DWANTED_COMPONENTS=json
links shared/consumer liblogitsieve.so.1
says 'read JSON' shared/json-consumer
with_cmake static -DCMAKE_PREFIX_PATH="$prefix" -Dlogitsieve_USE_STATIC_LIBS=ON
links static/json-consumer
says 'read JSON' static/json-consumer
with_cmake no-json -DCMAKE_PREFIX_PATH="$scratch/bare"
refused 'component json is not installed' cmake no-json -DWANTED_COMPONENTS=json
refused 'requested version "2.0"' cmake shared -DWANTED_VERSION=2.0

echo "-- A Meson wrap, in a parent that sets -ffast-math"
mkdir wrap/subprojects
cat >wrap/subprojects/logitsieve.wrap <<END
[wrap-git]
url = file://$scratch/clone
revision = $(git -C clone rev-parse HEAD)

[provide]
dependency_names = logitsieve, logitsieve-json
END
for compiler in gcc clang; do
    CC=$compiler quietly meson setup "wrap-$compiler" wrap \
        --force-fallback-for=logitsieve
    quietly ninja -C "wrap-$compiler"
    says 'read JSON' "wrap-$compiler/json-consumer"
    consumes "wrap-$compiler/consumer"
    golden "$native_sets" "wrap-$compiler/golden"
done

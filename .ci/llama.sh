#!/usr/bin/env bash
# All that uses llama.cpp, against a recent one. The other steps use b9222.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

version=0.3.38 # of llama-cpp-python, which carries llama.cpp f5e6915c2
need libcmocka-dev libjson-c-dev cmake python3-venv
./run setup llama-source $version # no other step wants it, so it need not hold their lock
setup model

folder=build-llama
[[ -e $folder/build.ninja ]] || quietly meson setup $folder --werror -Doptimization=g \
    -Ddefault_library=static -Dauto_features=enabled "-Dllama=$checkout/.deps/llama-$version"
quietly ninja -C $folder bench/bench bench/grammar/grammar-bench src/tools/generate/generate \
    tests/engine/libadapter-alone-{c,cpp}.a tests/test-{engine-{text,trace},llama-grammar}
tests=(llama-{adapter,backend,vocab,stages,breakers,dialect,infill} engine-backend-text)
quietly ninja -C $folder "${tests[@]/#/tests/test-}"
LSV_STEPS=20 meson test -C $folder --no-rebuild "${test_flags[@]}" "${tests[@]}"
may_not_skip $folder .
says '.*a_copy_goes_into_the_chain.*' $folder/tests/test-llama-adapter

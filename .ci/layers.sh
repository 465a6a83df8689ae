#!/usr/bin/env bash
# Each folder uses only those below it, by way of the public headers too. layers.py has the order.
source "$(dirname -- "${BASH_SOURCE[0]}")/builds.sh"

need python3
python3 .ci/layers.py

# notices FILE LINE MESSAGE: the check fails on a tree that holds that line.
notices() {
    mkdir -p "$(dirname "$scratch/$1")"
    echo "$2" >"$scratch/$1"
    refused "$3" python3 .ci/layers.py "$scratch"
    rm "$scratch/$1"
}
cp -r include "$scratch"
mkdir -p "$scratch"/{src/chain,bench,tests}
touch "$scratch"/{src/chain/chain.h,bench/bench.h,tests/support.h}
notices src/sieve/a.c '#include "chain/chain.h"' 'src/sieve uses src/chain/chain.h'
notices src/grammar/gbnf/a.h '#  include "../../chain/chain.h"' 'src/grammar uses src/chain/chain.h'
notices src/constraints/a.c '#include <logitsieve/grammar.h>' 'belongs to src/chain'
notices src/tools/a.c '#include "support.h"' 'src/tools uses tests/support.h'
notices src/tools/a.c 'open(SOURCE_ROOT "/docs/a.json");' 'src/tools uses docs'
notices docs/examples/a.c '#include "bench.h"' 'docs uses bench/bench.h'
notices docs/examples/meson.build "files('../../bench/a.c')" 'docs uses bench'
notices src/new/a.c '' 'src/new/a.c has no layer'
notices include/logitsieve/new.h '' 'new.h has no layer'
notices include/logitsieve/vocab.h '#include <logitsieve/chain.h>' 'src/vocab uses'
echo "the check notices each kind of upward use"

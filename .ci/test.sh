#!/usr/bin/env bash
# The tests as a user runs them, except that the comparisons with llama.cpp may not skip.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

./run setup llama
./run test
echo "With llama.cpp required:"
may_not_skip build 'llama|peer'

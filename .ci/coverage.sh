#!/usr/bin/env bash
# The quick tests run at least 95% of the lines in src/.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need gcovr
CC=gcc CXX=g++ configure build-coverage -Db_coverage=true -Doptimization=g -Dtools=disabled
find build-coverage -name '*.gcda' -delete

# Threads are left out because they race on gcov's counters, and the shared data so that the figure
# is that of a fresh clone.
mapfile -t tests < <(meson test -C build-coverage --no-rebuild --no-suite slow --list |
    awk '!/threads/ { print $NF }')
meson test -C build-coverage "${test_flags[@]}" --wrapper 'env LSV_SHARED=' "${tests[@]}"
mkdir -p build-coverage/html
# One job: with more, gcovr hangs after an error.
gcovr --root . --filter src/ --exclude src/tools/ build-coverage/src --fail-under-line 95 \
    --txt --html-details build-coverage/html/index.html

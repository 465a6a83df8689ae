#!/usr/bin/env bash
# The quick tests run at least 95% of the lines in src/.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need gcovr
CC=gcc CXX=g++ configure build-coverage -Db_coverage=true -Doptimization=g -Dtools=disabled
find build-coverage -name '*.gcda' -delete

# The shared data is left out, so that the figure is that of a fresh clone.
meson test -C build-coverage --no-suite slow --timeout-multiplier 10 --print-errorlogs \
    --wrapper 'env LSV_SHARED='
mkdir -p build-coverage/html
gcovr --root . --filter src/ build-coverage/src -j "$(nproc)" --fail-under-line 95 \
    --txt --html-details build-coverage/html/index.html

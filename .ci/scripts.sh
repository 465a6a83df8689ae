#!/usr/bin/env bash
# ruff on all Python, mypy on Python that is not a test, and shellcheck on all shell.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need shellcheck
./run setup python
sources '*.py' | xargs -0 .deps/venv/bin/ruff check
sources '*.py' | xargs -0 .deps/venv/bin/ruff format --check
sources '*.py' ':!:*test_*.py' | xargs -0 .deps/venv/bin/mypy
sources run .ci/run '*.sh' | xargs -0 shellcheck

#!/usr/bin/env bash
# ruff on all Python, mypy on Python that is not a test, shellcheck on all shell, and actionlint.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

need shellcheck
setup python
setup conda actionlint 1.7
sources '*.py' | xargs -0 .deps/venv/bin/ruff check
sources '*.py' | xargs -0 .deps/venv/bin/ruff format --check
sources '*.py' ':!:*test_*.py' | xargs -0 .deps/venv/bin/mypy
sources run .ci/run '*.sh' | xargs -0 shellcheck
.deps/actionlint-1.7/bin/actionlint .github/workflows/*.yml

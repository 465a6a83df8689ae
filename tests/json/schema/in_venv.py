"""Runs a script with the Python that has the tests' packages, or says why it is skipped."""

import os
import sys
from pathlib import Path

SKIPPED = 77

default = Path(__file__).resolve().parents[3] / ".deps/venv/bin/python"
python = Path(os.environ.get("LSV_PYTHON", default))
if not python.exists():
    print(f"skipped: there is no {python}; run ./run setup python, or set LSV_PYTHON")
    sys.exit(SKIPPED)
os.execv(python, [str(python), *sys.argv[1:]])

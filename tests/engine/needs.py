"""What the engine's Python tests need. Each is skipped, with a reason, when that is missing."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77


def need(variable: str, default: str, setup: str) -> Path:
    path = Path(os.environ.get(variable, ROOT / ".deps" / default)).absolute()
    if not path.exists():
        print(f"skipped: there is no {path}; run ./run setup {setup}, or set {variable}")
        sys.exit(SKIPPED)
    return path


def need_model() -> Path:
    return need("LSV_MODEL", "model.gguf", "model")


def is_smollm2() -> bool:
    """Setting up falls back on GPT-2, which has other words and no chat template."""
    with need_model().open("rb") as file:
        return b"SmolLM2" in file.read(4096)  # the name is among the first fields


def switch_python() -> None:
    """Starts the test again in the Python that has the packages of .ci/requirements.txt."""
    if not os.environ.get("LSV_SWITCHED"):
        python = need("LSV_PYTHON", "venv/bin/python", "python")
        os.execve(python, [str(python), *sys.argv], {**os.environ, "LSV_SWITCHED": "1"})

"""Fails if a file leans on a layer above its own: layers.py [CHECKOUT]"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up: each folder, and the public headers that belong to it.
LAYERS = {
    "src/base": ["base.h"],
    "src/kernels": [],
    "src/vocab": ["vocab.h"],
    "src/candidates": [],
    "src/stages": ["stages.h"],
    "src/grammar": ["matcher.h"],
    "src/sieve": ["step.h", "device.h"],
    "src/constraints": ["constraints.h"],
    "src/chain": ["chain.h", "grammar.h", "text.h"],
    "src/options": [
        "options.h",
        "logitsieve.h",
        "logitsieve.hpp",
        "llama_adapter.h",
        "llama_backend.h",
    ],
    "src/json": ["json.h", "schema.h"],
    "src/package": [],
    "src/tools": [],
    "docs": [],
    "bench": [],
    "tests": [],
}
CHECKED = ["include", "src", "docs/examples"]
SEARCHED = ["include", "src", "src/tools", "docs/examples", "bench", "tests", "."]

INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')
# A path in a string or a Meson file, as in SOURCE_ROOT "/bench/text" or '../../tests'.
PATH = re.compile(r"""["'](?:\.*/)+(docs|bench|tests)\b""")


def layer_of(path: Path) -> str | None:
    for layer, headers in LAYERS.items():
        if path.is_relative_to(layer) or (path.parts[0] == "include" and path.name in headers):
            return layer
    return None


def used_by(line: str, file: Path, root: Path) -> Path | None:
    """The part of the checkout that a line names, if any."""
    if include := INCLUDE.match(line):
        places = (root / folder / include[1] for folder in (str(file.parent), *SEARCHED))
        return next((at.resolve().relative_to(root) for at in places if at.is_file()), None)
    path = PATH.search(line)
    return Path(path[1]) if path else None


def faults_in(file: Path, root: Path) -> Iterator[str]:
    order = list(LAYERS)
    own = layer_of(file)
    if own is None:
        yield f"{file} has no layer: give it one in .ci/layers.py"
        return
    for number, line in enumerate((root / file).read_text(encoding="utf-8").splitlines(), 1):
        used = used_by(line, file, root)
        other = used and layer_of(used)
        if other and order.index(other) > order.index(own):
            yield f"{file}:{number}: {own} uses {used}, which belongs to {other}, above it"


def main() -> None:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    files = [
        path.relative_to(root)
        for folder in CHECKED
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in {".c", ".h", ".cpp", ".hpp", ".build"}
        and path != root / "src/meson.build"
    ]
    if faults := [fault for file in files for fault in faults_in(file, root)]:
        sys.exit("\n".join(faults))
    print(f"{len(files)} files use only the layers below their own")


if __name__ == "__main__":
    main()

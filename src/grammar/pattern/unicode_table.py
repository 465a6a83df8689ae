#!/usr/bin/env python3
"""Writes unicode_table.h from the Unicode Character Database (Debian's package unicode-data)."""

import argparse
import re
import textwrap
from collections import defaultdict
from pathlib import Path

END = 0x110000
SCRIPTS = "Arab Armn Beng Cyrl Deva Geor Grek Hang Hani Hebr Hira Kana Latn Taml Thai"
BINARY = {
    "PropList.txt": ["White_Space space", "ASCII_Hex_Digit AHex"],
    "emoji/emoji-data.txt": [
        "Emoji",
        "Emoji_Component EComp",
        "Emoji_Modifier EMod",
        "Emoji_Presentation EPres",
        "Extended_Pictographic ExtPict",
    ],
}

# These are some general categories, and what PropList.txt adds to them.
DERIVED = {"Alphabetic Alpha": "L Nl", "Lowercase Lower": "Ll", "Uppercase Upper": "Lu"}

HEADER = """\
/* Written by unicode_table.py from the Unicode Character Database {version}.
 * The data is copyright Unicode, Inc., and used under https://www.unicode.org/license.txt. */
#ifndef LSV_GRAMMAR_PATTERN_UNICODE_TABLE_H
#define LSV_GRAMMAR_PATTERN_UNICODE_TABLE_H

#include <stdint.h>

/* clang-format off */

/* Sets of general categories, with a bit for each. */
enum {{
{masks}
}};

/* Where each run of one category starts, above a byte for the category. The last is the end. */
static const uint32_t lsv_category_runs[] = {{
{runs}
}};

/* In turn, where a range starts and where it has ended. */
static const uint32_t lsv_property_bounds[] = {{
{bounds}
}};

typedef struct lsv_property {{
    const char *names;
    uint32_t categories;
    uint16_t first;
    uint16_t n_bounds;
}} lsv_property;

static const lsv_property lsv_properties[] = {{
{properties}
}};

/* clang-format on */

#endif
"""


def rows_of(path: Path) -> list[list[str]]:
    lines = (line.split("#")[0] for line in path.read_text(encoding="utf-8").splitlines())
    return [[field.strip() for field in line.split(";")] for line in lines if line.strip()]


def bounds_of(path: Path) -> dict[str, list[int]]:
    """For each value in the file, the bounds of its ranges."""
    toggles: dict[str, set[int]] = defaultdict(set)
    for codes, value, *_ in rows_of(path):
        first, _dots, last = codes.partition("..")
        toggles[value] ^= {int(first, 16), int(last or first, 16) + 1}
    return {value: sorted(bounds) for value, bounds in toggles.items()}


def members_of(group: str, categories: list[str]) -> int:
    prefixes = ("Ll", "Lt", "Lu") if group == "LC" else (group,)
    return sum(1 << bit for bit, name in enumerate(categories) if name.startswith(prefixes))


def fill(numbers: list[int]) -> str:
    text = " ".join(f"{number:#x}," for number in numbers)
    return textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ")


def table_of(database: Path) -> str:
    aliases = rows_of(database / "PropertyValueAliases.txt")
    general = bounds_of(database / "extracted/DerivedGeneralCategory.txt")
    categories = sorted(general)
    runs = [first << 8 | bit for bit, name in enumerate(categories) for first in general[name][::2]]

    listed = {"Any": [0, END], "ASCII": [0, 128]}
    scripts = bounds_of(database / "Scripts.txt")
    for key, *names in aliases:
        if key == "sc" and names[0] in SCRIPTS.split():
            listed[" ".join(dict.fromkeys(names))] = scripts[names[1]]
    for file, wanted in BINARY.items():
        values = bounds_of(database / file)
        listed |= {name: values[name.split()[0]] for name in wanted}
    others = bounds_of(database / "PropList.txt")
    listed |= {name: others["Other_" + name.split()[0]] for name in DERIVED}

    properties = [
        f'    {{"{" ".join(names)}", {members_of(names[0], categories):#x}, 0, 0}},'
        for key, *names in aliases
        if key == "gc"
    ]
    bounds: list[int] = []
    for name, own in listed.items():
        members = sum(members_of(group, categories) for group in DERIVED.get(name, "").split())
        properties.append(f'    {{"{name}", {members:#x}, {len(bounds)}, {len(own)}}},')
        bounds += own
    return HEADER.format(
        version=re.findall(r"\d+\.\d+", (database / "Scripts.txt").read_text(encoding="utf-8"))[0],
        masks=",\n".join(
            f"    LSV_CATEGORY_{group.upper()} = {members_of(group, categories):#x}"
            for group in ("L", "M", "N", "Nd", "Cn")
        ),
        runs=fill([*sorted(runs), END << 8]),
        bounds=fill(bounds),
        properties="\n".join(properties),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?", type=Path, default=Path("/usr/share/unicode"))
    table = table_of(parser.parse_args().database)
    Path(__file__).with_suffix(".h").write_text(table, encoding="utf-8")


if __name__ == "__main__":
    main()

"""Names the cases that skipped in Meson's last run, as its own summary counts only programs."""

import argparse
import re
import sys
from pathlib import Path
from xml.etree import ElementTree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument(
        "--require",
        metavar="REGEX",
        help="fail if a case that matches skipped, unless it was for want of ../shared or SmolLM2",
    )
    arguments = parser.parse_args()

    status = 0
    log = ElementTree.parse(arguments.build / "meson-logs/testlog.junit.xml")
    for case in log.iterfind(".//testcase[skipped]"):
        reason = " ".join("".join(case.itertext()).split())
        label = f"{case.get('classname')} {case.get('name')}: {reason}"
        required = arguments.require and re.search(arguments.require, label)
        if required and not re.search(r"\bshared/|needs SmolLM2", reason):
            print(f"May not skip: {label}", file=sys.stderr)
            status = 1
        else:
            print(f"Skipped: {label}")
    return status


if __name__ == "__main__":
    sys.exit(main())

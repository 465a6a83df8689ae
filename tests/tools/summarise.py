"""Counts the cases in a Meson test log, and names each one that was skipped or failed.

Meson counts programs, so a case that skips inside a passing program would go unseen.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

# cmocka's own format and TAP. cmocka repeats skips and failures at the end, under no RUN line.
CMOCKA_CASE = re.compile(
    r"^\[ RUN +\] (?P<name>.+)\n(?P<said>(?:(?!\[ RUN ).*\n)*?)"
    r"\[ +(?P<result>OK|SKIPPED|FAILED) +\] (?P=name)$",
    re.MULTILINE,
)
TAP_CASE = re.compile(r"^(?P<result>ok|not ok) \d+ (?:- )?(?P<name>.*)$", re.MULTILINE)
OUTCOMES = {
    "OK": "passed",
    "ok": "passed",
    "EXPECTEDFAIL": "passed",
    "SKIP": "skipped",
    "SKIPPED": "skipped",
}


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def cases_of(program: dict[str, Any]) -> list[tuple[str, str]]:
    """Each case's outcome and description. A program that lists no cases is one case."""
    output = program.get("stdout", "")
    cases = [
        (OUTCOMES.get(case["result"], "failed"), f"{case['name']} {last_line(case['said'])}")
        for case in CMOCKA_CASE.finditer(output)
    ]
    for case in TAP_CASE.finditer(output):
        skipped = "# SKIP" in case["name"].upper()
        outcome = "skipped" if skipped else OUTCOMES.get(case["result"], "failed")
        cases.append((outcome, case["name"]))

    # A crash or a timeout leaves no failed case behind it.
    overall = OUTCOMES.get(program["result"], "failed")
    if not cases or (overall != "passed" and all(outcome != overall for outcome, _ in cases)):
        cases.append((overall, last_line(output + program.get("stderr", ""))))
    return cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="Meson's testlog.json")
    parser.add_argument("--require", metavar="REGEX", help="skips that match count as failures")
    arguments = parser.parse_args()

    counts: Counter[str] = Counter()
    for line in arguments.log.read_text().splitlines():
        program = json.loads(line)
        for outcome, description in cases_of(program):
            label = f"{program['name']}: {description}".strip()
            required = arguments.require and re.search(arguments.require, label)
            counted = "failed" if outcome == "skipped" and required else outcome
            counts[counted] += 1
            if counted != "passed":
                print(f"{outcome.capitalize()}{', but required' * (counted != outcome)}: {label}")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())

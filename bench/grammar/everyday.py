"""Schemas like those of everyday requests, each with instances, made from a seed."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Maker = Callable[[], Any]  # gives a new valid instance
TEXTS = Path(__file__).with_name("texts.json")


class Inventor:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        texts = json.loads(TEXTS.read_text(encoding="utf-8"))["texts"].values()
        prose = " ".join(text for group in texts for text in group)
        self.words = sorted(set(re.findall(r"\b[a-z]{3,10}\b", prose)))

    def phrase(self, most: int) -> str:
        return " ".join(self.random.choices(self.words, k=self.random.randint(1, most)))

    def scalar(self) -> tuple[dict[str, Any], Maker]:
        pick, between = self.random.choice, self.random.randint
        names = self.random.sample(self.words, between(2, 6))
        kinds: list[tuple[dict[str, Any], Maker]] = [
            ({"type": "string"}, lambda: self.phrase(10)),
            ({"type": "string"}, lambda: self.phrase(2)),
            ({"type": "string", "maxLength": between(44, 300)}, lambda: self.phrase(4)),
            ({"type": ["string", "null"]}, lambda: pick([None, self.phrase(3)])),
            ({"type": "string", "format": "date"}, lambda: f"{between(1990, 2030)}-03-14"),
            ({"type": "string", "pattern": "^[A-Z]{2}-[0-9]+$"}, lambda: f"AB-{between(1, 9999)}"),
            ({"type": "string", "enum": names}, lambda: pick(names)),
            ({"type": "integer"}, lambda: between(-5, 100_000)),
            ({"type": "integer", "minimum": 0, "maximum": between(9, 999)}, lambda: between(0, 9)),
            ({"type": "number"}, lambda: between(1, 99_999) / 100),
            ({"type": "boolean"}, lambda: pick([True, False])),
        ]
        return pick(kinds)

    def value(self, depth: int) -> tuple[dict[str, Any], Maker]:
        roll = self.random.random()
        if depth == 0 or roll < 0.7:
            return self.scalar()
        if roll < 0.85:
            return self.record(depth - 1)
        item, make = self.value(depth - 1)
        schema = {"type": "array", "items": item}
        return schema, lambda: [make() for _ in range(self.random.randint(0, 3))]

    def record(self, depth: int) -> tuple[dict[str, Any], Maker]:
        keys = self.random.sample(self.words, self.random.randint(2, 8))
        fields = {key: self.value(depth) for key in keys}
        required = [key for key in keys if key == keys[0] or self.random.random() < 0.6]
        properties = {key: schema for key, (schema, _) in fields.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties, "required": required}
        if self.random.random() < 0.3:
            schema["additionalProperties"] = False
        return schema, lambda: {
            key: make()
            for key, (_, make) in fields.items()
            if key in required or self.random.random() < 0.7
        }


def invent(count: int, seed: int = 1) -> list[dict[str, Any]]:
    """Records in the form of MaskBench's. Each invalid instance lacks a required key."""
    inventor = Inventor(seed)
    records = []
    for number in range(count):
        schema, make = inventor.record(2)
        lacking = dict(list(make().items())[1:])
        tests = [{"valid": True, "data": make()} for _ in range(2)]
        tests.append({"valid": False, "data": lacking})
        records.append({"name": f"everyday-{number}", "schema": schema, "tests": tests})
    return records

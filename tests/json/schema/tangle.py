"""Schemas that pile keywords and combinators on each other, and values that probe their edges."""

import random
from collections.abc import Callable
from typing import Any

Maker = Callable[[], dict[str, Any]]
KEYS = ["a", "b", "ab", 'q"\\', "é"]
STRINGS = ["", "a", "b", "ab", "abc", "ba", "12", "é", 'q"\\', "2024-02-29", "2023-02-29"]
NUMBERS = [-2, -0.5, 0, 1, 1.5, 2, 3, 6, 10, 100]
PATTERNS = ["^a", "b$", "^[a-z]+$", "[0-9]", "^(ab|b)*$", "^(?!ab)"]
TYPES = ["object", "array", "string", "integer", "number", "boolean", "null"]


class Tangle:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def some(self, items: list[Any], most: int) -> list[Any]:
        return self.random.sample(items, self.random.randint(1, most))

    def value(self, depth: int = 2) -> Any:
        roll, size = self.random.random(), self.random.randint(0, 3)
        if depth > 0 and roll < 0.35:
            return {key: self.value(depth - 1) for key in self.random.sample([*KEYS, "z"], size)}
        if depth > 0 and roll < 0.6:
            return [self.value(depth - 1) for _ in range(size)]
        return self.random.choice([None, True, False, *STRINGS, *NUMBERS])

    def keyword(self, depth: int, may_recurse: bool) -> dict[str, Any]:
        """A reference to the root is made only under a key or an item, so none is a cycle."""
        pick, count = self.random.choice, self.random.randint(0, 3)

        def inner() -> Any:
            return self.schema(depth - 1, True)

        def beside() -> Any:
            return self.schema(depth - 1, may_recurse)

        bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
        plain: list[Maker] = [
            lambda: {"type": pick(TYPES)},
            lambda: {"type": self.some(TYPES, 3)},
            lambda: {"const": self.value(1)},
            lambda: {"enum": [self.value(1) for _ in range(count + 1)]},
            lambda: {pick(bounds): pick(NUMBERS)},
            lambda: {"multipleOf": pick([2, 3, 0.5])},
            lambda: {pick(["min", "max"]) + pick(["Length", "Items", "Properties"]): count},
            lambda: {"pattern": pick(PATTERNS)} if count else {"format": "date"},
            lambda: {"required": self.some(KEYS, 2)},
            lambda: {"dependentRequired": {pick(KEYS): self.some(KEYS, 2)}},
            lambda: {"items": {"enum": self.some(STRINGS + NUMBERS, 4)}, "uniqueItems": True},
        ]
        nested: list[Maker] = [
            lambda: {"properties": {key: inner() for key in self.some(KEYS, 3)}},
            lambda: {"properties": {key: inner() for key in self.some(KEYS, 2)}},
            lambda: {"patternProperties": {key: inner() for key in self.some(PATTERNS, 2)}},
            lambda: {pick(["additionalProperties", "unevaluatedProperties"]): inner()},
            lambda: {
                "items": {"type": self.some(TYPES[2:], 2), "allOf": [inner()]},
                "uniqueItems": True,
            },
            lambda: {"propertyNames": inner()},
            lambda: {"dependentSchemas": {pick(KEYS): beside()}},
            lambda: {pick(["items", "items", "unevaluatedItems"]): inner()},
            lambda: {"prefixItems": [inner() for _ in range(count or 1)]},
            lambda: {"contains": inner(), pick(["minContains", "maxContains", "title"]): count},
            lambda: {pick(["allOf", "anyOf"]): [beside() for _ in range(count or 2)]},
            lambda: {"oneOf": [beside() for _ in range(count or 2)]},
            lambda: {"not": beside()},
            lambda: {"if": beside()} | {key: beside() for key in self.some(["then", "else"], 2)},
        ]
        return self.random.choice(plain + 2 * nested if depth > 0 else plain)()

    def schema(self, depth: int = 3, may_recurse: bool = False) -> Any:
        roll = self.random.random()
        if depth < 3 and roll < 0.12:
            return roll < 0.03
        if may_recurse and roll < 0.17:
            return {"$ref": "#"}
        schema: dict[str, Any] = {}
        for _ in range(self.random.randint(1, 3)):
            schema |= self.keyword(self.random.randint(depth // 2, depth), may_recurse)
        return schema

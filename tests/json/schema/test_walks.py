"""Holds schemas' grammars against Python's jsonschema.

Random walks through the masks must meet no dead end, and must write only valid JSON. For schemas of
our own, the grammar must also take just those of many random values that are valid.

Usage: test_walks.py LIBLOGITSIEVE_JSON own|shared
"""

import collections
import datetime
import decimal
import enum
import json
import os
import random
import re
import sys
import uuid
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

ROOT = Path(__file__).resolve().parents[3]
sys.path[:0] = [str(ROOT / "bench/grammar")]
sys.dont_write_bytecode = True

import everyday  # noqa: E402
import jsonschema  # noqa: E402
import pydantic  # noqa: E402
from library import EMPTY, OK, Refusal, Sieve  # noqa: E402
from tangle import Tangle  # noqa: E402

ROUNDS = int(os.environ.get("LSV_TEST_ROUNDS", "1"))
LONG_PIECES = [b'": "', b'", "', b'":', b'"}', b'{"', b"},", b"]}", b'""', b"ab", "é".encode()]
PIECES = [bytes([byte]) for byte in range(256)] + [b""] + LONG_PIECES
END = 256
LONGEST_WALK = 4000
failures = []
counts = collections.Counter()


def fail(name, schema, what):
    failures.append(name)
    print(f"FAILED {name}: {what}\n  {json.dumps(schema)[:1500]}")


# ---- The judge, with exact numbers ----


class Unjudged(Exception):
    pass


def read_exactly(text, draft_4):
    def number(spelling):
        if re.search(r"[eE][-+]?0*[1-9]\d{3}", spelling):
            raise Unjudged
        value = Fraction(spelling)
        return int(value) if value.denominator == 1 and not draft_4 else value

    return json.loads(text, parse_float=number)


class Judge:
    """Only formats that jsonschema checks in full, with no further package, are asserted."""

    def __init__(self, schema):
        base = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        self.draft_4 = base is jsonschema.Draft4Validator
        dependencies = jsonschema.Draft7Validator.VALIDATORS["dependencies"]
        self.validator = jsonschema.validators.extend(base, {"dependencies": dependencies})(
            read_exactly(json.dumps(schema), False),
            format_checker=jsonschema.FormatChecker(["date", "ipv4", "ipv6", "uuid"]),
        )

    def objection(self, text):
        try:
            error = next(self.validator.iter_errors(read_exactly(text, self.draft_4)), None)
        except re.error as unreadable:
            raise Unjudged from unreadable
        return error and f"{error.json_path}: {error.message[:200]}"


# ---- Walks ----


def bits(tokens):
    return sum(1 << token for token in tokens)


CLOSERS = [bits(b"}]"), bits(b",:"), bits(b"ntf0"), bits(b'"')]
STRING = re.compile(rb'"(?:[^"\\]|\\.)*"')
TASTES = [bits(b'{}[]",:'), bits(b"ab012.-"), bits(range(33, 127)), bits(range(257, len(PIECES)))]


def choose(mask, chance, hurry, in_string):
    """Any token can come up, but punctuation is favoured, and more so as the text grows."""
    if chance.random() < hurry:
        closers = CLOSERS[-1:] if in_string else CLOSERS
        mask = next((mask & taste for taste in closers if mask & taste), mask & TASTES[2] or mask)
    elif chance.random() < 0.9:
        mask = mask & chance.choice(TASTES) or mask & TASTES[2] or mask
    for _ in range(chance.randrange(mask.bit_count())):
        mask &= mask - 1
    return (mask & -mask).bit_length() - 1


def required_keys(schema):
    """Chance alone would not spell them, where any key is allowed."""
    lists = re.findall(rb'"required": \[(.*?)\]', json.dumps(schema, ensure_ascii=False).encode())
    return sorted({key[1:] for keys in lists for key in STRING.findall(keys)})


def open_string(tail, piece):
    """Nothing outside a string. Inside, its quote, then dots for text or an escape's start."""
    for byte in piece:
        if byte == ord('"') and tail != b'"\\':
            tail = b"" if tail else b'"'
        elif tail:
            tail = b'"\\' if byte == ord("\\") and tail != b'"\\' else b'"...'
    return tail


def walk(sieve, grammar, keys, chance):
    """The text, or None if it did not end. A dead end is an AssertionError."""
    chain, text, patience = sieve.new_chain(grammar), b"", chance.choice([20, 100, 400])
    tail, hint = b"", b""  # the string that is open, and a way to go on with it
    try:
        while len(text) < LONGEST_WALK:
            status = sieve.lib.lsv_chain_mask(chain, sieve.mask, sieve.n_words)
            assert status == OK, f"status {status} after {text!r}"
            mask = int.from_bytes(sieve.mask, sys.byteorder)
            assert mask, f"a dead end after {text!r}"
            if mask == 1 << END or (mask >> END & 1 and chance.random() < 0.3):
                return text
            if tail == b'"' and keys and chance.random() < 0.7:
                hint = chance.choice([key for key in keys if mask >> key[0] & 1] or keys)
            if hint and mask >> hint[0] & 1:
                token, hint = hint[0], hint[1:]
            else:
                hurry = min(0.8, len(text) / patience)
                token, hint = choose(mask & ~(1 << END), chance, hurry, bool(tail)), b""
            text += PIECES[token]
            tail = open_string(tail, PIECES[token])
            assert sieve.lib.lsv_chain_accept(chain, token) == OK, f"{text!r} is refused"
        return None
    finally:
        sieve.lib.lsv_chain_free(chain)


def check_walks(sieve, name, schema, n_walks, **options):
    try:
        grammar = sieve.compile(json.dumps(schema).encode(), **options)
    except Refusal:
        counts["refused"] += 1
        return
    judge, chance = Judge(schema), random.Random(f"{name} {options}")
    keys = required_keys(schema)
    for _ in range(n_walks):
        try:
            text = walk(sieve, grammar, keys, chance)
            objection = text and judge.objection(text.decode())
            counts["judged" if text else "unfinished"] += 1
            assert not objection, f"{text!r} is invalid at {objection}"
        except Unjudged:
            counts["unjudged"] += 1
        except AssertionError as error:
            fail(name, schema, f"with {options}, {error}")
            break
    sieve.lib.lsv_grammar_free(grammar)


def check_each_way(sieve, name, schema, n_walks):
    check_walks(sieve, name, schema, 2 * n_walks)
    check_walks(sieve, name, schema, n_walks, any_key_order=True, whitespace=0)
    check_walks(sieve, name, schema, n_walks, closed_objects=True, whitespace=2)


# ---- Values ----


def spellings(value):
    """A key that fails a negated test must come last, so try each of the objects' keys there."""
    chance = random.Random(0)

    def turned(part):
        if isinstance(part, dict):
            return {key: turned(part[key]) for key in chance.sample(list(part), len(part))}
        return [turned(item) for item in part] if isinstance(part, list) else part

    return (json.dumps(turned(value), ensure_ascii=False).encode() for _ in range(300))


def check_values(sieve, name, schema, values):
    judge = Judge(schema)
    try:
        grammar = sieve.compile(json.dumps(schema).encode(), any_key_order=True)
    except Refusal as refusal:
        if refusal.status != EMPTY:
            return
        grammar = None
    for value in values:
        text = json.dumps(value, ensure_ascii=False)
        is_valid = not judge.objection(text)
        is_taken = bool(grammar) and sieve.takes(grammar, text.encode())
        if is_valid and grammar and not is_taken:
            is_taken = any(sieve.takes(grammar, other) for other in spellings(value))
        counts["valid" if is_valid else "invalid"] += 1
        if is_taken != is_valid:
            fail(name, schema, f"{text} is {'refused' if is_valid else 'taken'}")
            break
    sieve.lib.lsv_grammar_free(grammar)


# ---- Models ----


class Colour(str, enum.Enum):
    red = "red"
    green = "green"


class Cat(pydantic.BaseModel):
    kind: Literal["cat"] = "cat"
    lives: Annotated[int, pydantic.Field(ge=0, le=9)] = 9


class Dog(pydantic.BaseModel, extra="forbid"):
    kind: Literal["dog"]
    weight: Annotated[float, pydantic.Field(gt=0, multiple_of=0.5)]


class Owner(pydantic.BaseModel):
    name: Annotated[str, pydantic.Field(min_length=1, max_length=30, pattern=r"^[A-Z]\w*")]
    id: pydantic.UUID4
    born: datetime.date
    seen: datetime.datetime | None
    wakes: datetime.time
    walk: datetime.timedelta
    site: pydantic.HttpUrl
    home: Path
    fee: decimal.Decimal
    pets: list[Annotated[Cat | Dog, pydantic.Field(discriminator="kind")]]
    place: tuple[float, float, str]
    likes: set[Colour]
    nicknames: set[str]
    lucky: frozenset[int]
    scores: Annotated[dict[str, float], pydantic.Field(min_length=2)]
    stock: dict[Colour, int]
    notes: dict[str, list[str]]
    heir: "Owner | None" = None


def check_models(sieve):
    owner = Owner(
        name="Ada",
        id=uuid.UUID(int=12345, version=4),
        born="2024-02-29",
        seen="2025-01-02T03:04:05.5Z",
        wakes="06:30:00Z",
        walk=datetime.timedelta(minutes=90),
        site="https://example.com/a?b=c",
        home="/home/ada",
        fee="12.50",
        pets=[Cat(kind="cat"), Dog(kind="dog", weight=7.5)],
        place=(1.5, -2e-7, 'a "b" \\ é'),
        likes={"red", "green"},
        nicknames={"A", "Ad"},
        lucky={7, 70},
        scores={"a": 1, "b": 2},
        stock={"green": 1, "red": 2},
        notes={"": [], "x": ["y"]},
    )
    owner.heir = owner.model_copy(update={"seen": None})
    for mode in ("validation", "serialization"):
        schema = Owner.model_json_schema(mode=mode)
        for options in ({}, {"closed_objects": True}, {"any_key_order": True}):
            grammar = sieve.compile(json.dumps(schema).encode(), **options)
            for indent in (None, 4):
                if not sieve.takes(grammar, owner.model_dump_json(indent=indent).encode()):
                    fail(f"pydantic, {mode}", schema, f"with {options}, its instance is refused")
            sieve.lib.lsv_grammar_free(grammar)
        check_each_way(sieve, f"pydantic, {mode}", schema, 10)


def check_own(sieve):
    check_models(sieve)
    for record in everyday.invent(100 * ROUNDS):
        check_each_way(sieve, record["name"], record["schema"], 1)
    for seed in range(1500 * ROUNDS):
        tangle = Tangle(seed)
        schema = tangle.schema()
        check_values(sieve, f"tangle-{seed}", schema, [tangle.value() for _ in range(40)])
        check_each_way(sieve, f"tangle-{seed}", schema, 3)


def check_shared(sieve):
    folder = Path(os.environ.get("LSV_SHARED", ROOT.parent / "shared")) / "schemas"
    if not folder.exists():
        print("Skipped: ../shared/schemas is missing.")
        sys.exit(77)
    for file in ("open.jsonl", "suite.jsonl"):
        for record in map(json.loads, (folder / file).read_bytes().splitlines()):
            check_each_way(sieve, record["name"], record["schema"], ROUNDS)


def main():
    sieve = Sieve(sys.argv[1], PIECES, END)
    {"own": check_own, "shared": check_shared}[sys.argv[2]](sieve)
    print(dict(counts))
    assert not failures, f"{len(failures)} failed"
    assert counts["judged"] > 10 * (counts["unfinished"] + counts["unjudged"])
    assert counts["judged"] > 5 * counts["refused"]


if __name__ == "__main__":
    main()

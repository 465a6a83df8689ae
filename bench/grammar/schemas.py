"""Measures how many JSON Schemas each engine enforces, and how fast. Times are in microseconds.

Both engines are called from Python, so each call costs them alike.
"""

import json
import random
import re
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import everyday
import llguidance
import numpy as np
from library import OK, Meter, Refusal, Sieve

N_CHAINS = 32
N_MEMORY_SCHEMAS = 40
Record = dict[str, Any]


@dataclass
class Subject:
    name: str
    schema: str
    valid: list[list[int]]
    invalid: list[list[int]]


@dataclass
class Outcome:
    """What one engine made of one schema."""

    refusal: str = ""
    valid_refused: int = 0
    invalid_taken: int = 0
    compiling: float = 0
    steps: list[float] = field(default_factory=list)

    def fault(self, subject: Subject) -> str:
        if self.refusal:
            return self.refusal if subject.valid else ""
        if self.invalid_taken:
            return "TAKES AN INVALID INSTANCE"
        return "refuses a valid instance" if self.valid_refused else ""


class Engine(Protocol):
    def compile(self, schema: str) -> None:
        """Compiles the schema and starts a first sequence, or raises Refusal."""

    def restart(self) -> None: ...
    def step(self, token: int) -> bool: ...
    def allows(self, token: int) -> bool: ...
    def release(self) -> None: ...


class Ours:
    def __init__(self, sieve: Sieve, any_key_order: bool = False) -> None:
        self.sieve, self.any_key_order = sieve, any_key_order
        self.fill, self.accept = sieve.lib.lsv_chain_mask, sieve.lib.lsv_chain_accept
        self.mask, self.n_words = sieve.mask, sieve.n_words

    def compile(self, schema: str) -> None:
        self.grammar = self.sieve.compile(schema.encode(), any_key_order=self.any_key_order)
        self.chain = self.sieve.new_chain(self.grammar)

    def restart(self) -> None:
        self.sieve.lib.lsv_chain_free(self.chain)
        self.chain = self.sieve.new_chain(self.grammar)

    def step(self, token: int) -> bool:
        self.fill(self.chain, self.mask, self.n_words)
        return bool(self.accept(self.chain, token) == OK)

    def allows(self, token: int) -> bool:
        return bool(self.mask[token // 32] >> token % 32 & 1)

    def release(self) -> None:
        self.sieve.lib.lsv_chain_free(self.chain)
        self.sieve.lib.lsv_grammar_free(self.grammar)


class Guidance:
    def __init__(self, tokenizer: llguidance.LLTokenizer) -> None:
        self.tokenizer = tokenizer
        self.mask = np.zeros((tokenizer.vocab_size + 31) // 32, dtype=np.uint32)
        self.address, self.size = self.mask.ctypes.data, self.mask.nbytes

    def compile(self, schema: str) -> None:
        try:
            self.grammar = llguidance.LLMatcher.grammar_from_json_schema(schema)
        except ValueError as error:
            raise Refusal(-1, str(error)) from error
        self.restart()
        if self.matcher.is_error():
            raise Refusal(-1, self.matcher.get_error().partition("\n")[0])

    def restart(self) -> None:
        self.matcher = llguidance.LLMatcher(self.tokenizer, self.grammar, log_level=0)

    def step(self, token: int) -> bool:
        self.matcher.unsafe_compute_mask_ptr(self.address, self.size)
        return bool(self.matcher.consume_token(token))

    def allows(self, token: int) -> bool:
        return bool(int(self.mask[token // 32]) >> token % 32 & 1)

    def release(self) -> None:
        del self.matcher


def follow(engine: Engine, tokens: list[int], times: list[float]) -> bool:
    """Whether a new sequence takes the tokens, by its masks and by accepting."""
    engine.restart()
    step, now = engine.step, time.perf_counter_ns
    for token in tokens:
        start = now()
        accepted = step(token)
        times.append((now() - start) / 1000)
        if not (accepted and engine.allows(token)):
            return False
    return True


def judge(engine: Engine, subject: Subject, with_invalid: bool = True) -> Outcome:
    start = time.perf_counter_ns()
    try:
        engine.compile(subject.schema)
    except Refusal as refusal:
        return Outcome(str(refusal))
    outcome = Outcome(compiling=(time.perf_counter_ns() - start) / 1000)
    outcome.valid_refused = sum(not follow(engine, text, outcome.steps) for text in subject.valid)
    if with_invalid:
        outcome.invalid_taken = sum(follow(engine, text, []) for text in subject.invalid)
    engine.release()
    return outcome


# ---- The subjects ----


def shuffled(value: Any, chance: random.Random) -> Any:
    if isinstance(value, list):
        return [shuffled(item, chance) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: shuffled(value[key], chance) for key in chance.sample(list(value), len(value))}


def prepare(
    records: list[Record], tokenizer: llguidance.LLTokenizer, shuffle: bool = False
) -> list[Subject]:
    def spell(record: Record, valid: bool) -> Iterator[list[int]]:
        chance = random.Random(record["name"])
        for test in record["tests"]:
            if test["valid"] == valid:
                data = shuffled(test["data"], chance) if shuffle else test["data"]
                text = json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace")
                yield [*tokenizer.tokenize_str(text.decode()), tokenizer.eos_token]

    return [
        Subject(r["name"], json.dumps(r["schema"]), list(spell(r, True)), list(spell(r, False)))
        for r in records
    ]


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def find_records(folder: Path) -> tuple[list[Record], list[Record]]:
    """The real schemas, and the suite's compulsory groups but for those that ignore formats."""
    if not folder.exists():
        print(f"With no {folder}, the schemas are made up.", file=sys.stderr)
        return everyday.invent(200), []
    suite = read_records(folder / "suite.jsonl")
    compulsory = [r for r in suite if not re.match("optional/|format---", r["name"])]
    return read_records(folder / "open.jsonl"), compulsory


# ---- The measurements ----


def judge_all(
    engines: dict[str, Engine], subjects: list[Subject], with_invalid: bool = True
) -> dict[str, list[Outcome]]:
    """The engines take turns at each schema, so that a busy moment slows both."""
    rows = [[judge(e, subject, with_invalid) for e in engines.values()] for subject in subjects]
    return {name: [row[i] for row in rows] for i, name in enumerate(engines)}


def keep_best(outcomes: list[Outcome], again: list[Outcome]) -> None:
    for outcome, other in zip(outcomes, again, strict=True):
        outcome.compiling = min(outcome.compiling, other.compiling)
        outcome.steps = list(map(min, outcome.steps, other.steps))


def memory_per_chain(sieve: Sieve, subject: Subject | None) -> float:
    """The mean MB that a chain holds, when 32 have each followed one of the valid instances."""
    grammar, meter = sieve.compile(subject.schema.encode()) if subject else None, Meter()
    chains = [sieve.new_chain(grammar, meter) for _ in range(N_CHAINS)]
    for number, chain in enumerate(chains):
        for token in subject.valid[number % len(subject.valid)] if subject else []:
            sieve.lib.lsv_chain_mask(chain, sieve.mask, sieve.n_words)
            sieve.lib.lsv_chain_accept(chain, token)
    live = meter.live()
    for chain in chains:
        sieve.lib.lsv_chain_free(chain)
    sieve.lib.lsv_grammar_free(grammar)
    return live / N_CHAINS / 2**20


def count_passes(subjects: list[Subject], outcomes: list[Outcome]) -> int:
    return sum(not o.fault(s) for s, o in zip(subjects, outcomes, strict=True))


def time_figures(outcomes: list[Outcome], chosen: list[int]) -> dict[str, float]:
    steps = [step for i in chosen for step in outcomes[i].steps]
    compiling = [outcomes[i].compiling for i in chosen]
    return {
        "Mask and accept, mean (µs)": float(np.mean(steps)),
        "Mask and accept, p50 (µs)": float(np.percentile(steps, 50)),
        "Mask and accept, p99 (µs)": float(np.percentile(steps, 99)),
        "Mask and accept, most (µs)": max(steps),
        "Compiling, p50 (µs)": float(np.percentile(compiling, 50)),
        "Compiling, p99 (µs)": float(np.percentile(compiling, 99)),
    }


def list_faults(part: str, subjects: list[Subject], outcomes: list[Outcome]) -> None:
    for subject, outcome in zip(subjects, outcomes, strict=True):
        if fault := outcome.fault(subject):
            print(f"{part}: {subject.name}: {fault}", file=sys.stderr)


def list_slowest(subjects: list[Subject], outcomes: list[Outcome]) -> None:
    pairs = list(zip(subjects, outcomes, strict=True))
    for subject, o in sorted(pairs, key=lambda pair: -pair[1].compiling)[:12]:
        print(f"slow to compile: {subject.name}: {o.compiling:,.0f} µs", file=sys.stderr)
    for subject, o in sorted(pairs, key=lambda pair: -sum(pair[1].steps))[:12]:
        text = f"{sum(o.steps):,.0f} µs for {len(o.steps)} tokens"
        print(f"slow to mask: {subject.name}: {text}", file=sys.stderr)


@dataclass
class Bench:
    library: str
    pieces: Sequence[bytes]
    tokenizer: llguidance.LLTokenizer
    with_peer: bool
    explain: bool
    figures: dict[str, dict[str, float]] = field(default_factory=dict)  # by name, then by engine

    def run(
        self, subjects: list[Subject], any_key_order: bool = False, with_invalid: bool = True
    ) -> dict[str, list[Outcome]]:
        """Each pass has a new vocabulary, so no cache has seen these schemas."""
        sieve = Sieve(self.library, self.pieces, self.tokenizer.eos_token)
        engines: dict[str, Engine] = {"logitsieve": Ours(sieve, any_key_order)}
        if self.with_peer:
            engines["llguidance"] = Guidance(self.tokenizer)
        outcomes = judge_all(engines, subjects, with_invalid)
        sieve.close()
        return outcomes

    def record(self, name: str, engine: str, value: float) -> None:
        self.figures.setdefault(name, {})[engine] = value

    def reach(
        self, name: str, subjects: list[Subject], any_key_order: bool = False
    ) -> dict[str, list[Outcome]]:
        print(f"{name}: {len(subjects)} schemas...", file=sys.stderr, flush=True)
        outcomes = self.run(subjects, any_key_order)
        for engine, own in outcomes.items():
            scale = 100 / len(subjects) if name.endswith("(%)") else 1
            self.record(name, engine, count_passes(subjects, own) * scale)
            before = self.figures.get("Invalid instances taken", {}).get(engine, 0)
            taken = sum(outcome.invalid_taken for outcome in own)
            self.record("Invalid instances taken", engine, before + taken)
        if self.explain:
            list_faults(name, subjects, outcomes["logitsieve"])
        return outcomes

    def speed(self, subjects: list[Subject], best: dict[str, list[Outcome]], n_passes: int) -> None:
        """Only the schemas that every engine passes are compared."""
        for _ in range(n_passes - 1):
            for engine, again in self.run(subjects, with_invalid=False).items():
                keep_best(best[engine], again)
        chosen = [
            i
            for i, subject in enumerate(subjects)
            if subject.valid and not any(own[i].fault(subject) for own in best.values())
        ]
        if self.explain:
            list_slowest(subjects, best["logitsieve"])
        if not chosen:
            return
        for engine, own in best.items():
            for name, value in time_figures(own, chosen).items():
                self.record(name, engine, value)
        sieve = Sieve(self.library, self.pieces, self.tokenizer.eos_token)
        sample = chosen[:: max(1, len(chosen) // N_MEMORY_SCHEMAS)]
        bare = memory_per_chain(sieve, None)
        sizes = [memory_per_chain(sieve, subjects[i]) - bare for i in sample]
        sieve.close()
        self.record("A chain with no schema (MB)", "logitsieve", bare)
        self.record("A schema adds to it, median (MB)", "logitsieve", float(np.median(sizes)))
        self.record("A schema adds to it, most (MB)", "logitsieve", max(sizes))

    def measure(self, real: list[Record], suite: list[Record], n_passes: int, quick: bool) -> None:
        subjects = prepare(real, self.tokenizer)
        outcomes = self.reach("Schemas that pass (%)", subjects) if real else {}
        if real and not quick:
            self.reach("With keys shuffled (%)", prepare(real, self.tokenizer, True), True)
        if suite and not quick:
            self.reach(f"The standard's suite, of {len(suite)}", prepare(suite, self.tokenizer))
        self.speed(subjects, outcomes, n_passes)

    def print_table(self) -> None:
        print(f"\n{'JSON Schema':36}{'logitsieve':>12}{'llguidance':>12}{'Ratio':>8}")
        for name, row in self.figures.items():
            ours, theirs = row["logitsieve"], row.get("llguidance")
            digits = 2 if name.endswith("(MB)") else 1 if name.endswith(")") else 0
            peer = "" if theirs is None else f"{theirs:,.{digits}f}"
            ratio = f"{ours / theirs:.2f}" if theirs and name.endswith("(µs)") else ""
            print(f"{name:36}{ours:12,.{digits}f}{peer:>12}{ratio:>8}".rstrip())

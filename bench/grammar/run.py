"""Measures JSON Schema beside llguidance, and GBNF masks beside llama.cpp and llguidance.

For GBNF, this script prepares the vocabulary and the texts, and times llguidance. The program named
on the command line times the two C libraries. Every time is in microseconds.
"""

import argparse
import base64
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gguf
import llguidance
import numpy as np
import schemas

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[2] / "shared"
DEMO_VOCAB = HERE.parents[1] / "src/tools/demo/data/vocab.bin"
N_VOCAB = 151_936  # the length of a Qwen row; the ids past the last piece are padding
END_OF_TEXT = "<|endoftext|>"
MOST_TOKENS = 100
N_PASSES = 3
JSON_GRAMMAR = "llamacpp-json"
QWEN_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

Texts = dict[str, list[list[int]]]
Times = dict[str, dict[str, list[float]]]  # by grammar, then by what was timed


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def read_pieces() -> list[bytes]:
    lines = (SHARED / "vocab/qwen.tiktoken").read_bytes().splitlines()
    ranked = sorted((int(rank), piece) for piece, rank in map(bytes.split, lines))
    return [base64.b64decode(piece) for _, piece in ranked]


def read_demo_pieces() -> list[bytes]:
    """The demo's vocabulary, less its special tokens and repeats, and with every byte."""
    data, at, pieces = DEMO_VOCAB.read_bytes(), 0, []
    while at < len(data):
        pieces.append(data[at + 1 : at + 1 + data[at]])
        at += 1 + data[at]
    plain = [piece for piece in pieces if piece and not re.fullmatch(rb"<[\w|]+>", piece)]
    return list(dict.fromkeys([bytes([byte]) for byte in range(256)] + plain))


def make_tokenizer(pieces: list[bytes], n_vocab: int) -> llguidance.LLTokenizer:
    tokenizer: llguidance.LLTokenizer = llguidance.LLTokenizer.from_tiktoken(
        encoder={piece: rank for rank, piece in enumerate(pieces)},
        special_tokens={END_OF_TEXT: len(pieces)},
        pattern=QWEN_SPLIT,
        eos_token=len(pieces),
        n_vocab=n_vocab,
    )
    return tokenizer


def write_pieces(path: Path, pieces: list[bytes]) -> None:
    """Each piece follows a byte that holds its length. The first empty one ends generation."""
    padded = pieces + [b""] * (N_VOCAB - len(pieces))
    path.write_bytes(b"".join(bytes([len(piece)]) + piece for piece in padded))


def write_gguf(path: Path, pieces: list[bytes]) -> None:
    """The vocabulary for llama.cpp, which is given tokens here and so needs no real merges."""
    letters = gguf.vocab.bytes_to_unicode()
    names = ["".join(letters[byte] for byte in piece) for piece in pieces] + [END_OF_TEXT]
    kinds = [gguf.TokenType.NORMAL] * len(pieces) + [gguf.TokenType.CONTROL]
    padding = range(len(names), N_VOCAB)
    writer = gguf.GGUFWriter(path, "qwen2")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(names + [f"[PAD{token}]" for token in padding])
    writer.add_token_types(kinds + [gguf.TokenType.UNUSED] * len(padding))
    writer.add_token_merges(["i n"])
    writer.add_eos_token_id(len(pieces))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def tokenize_texts(tokenizer: llguidance.LLTokenizer, only: str) -> Texts:
    written = json.loads((HERE / "texts.json").read_text(encoding="utf-8"))["texts"]
    texts = {
        name: [tokenizer.tokenize_str(text) for text in group]
        for name, group in written.items()
        if only in name
    }
    if not texts:
        sys.exit(f"No grammar's name holds {only!r}. The names are: {', '.join(written)}.")
    for name, group in texts.items():
        if max(map(len, group)) > MOST_TOKENS:
            sys.exit(f"A text for {name} has more than {MOST_TOKENS} tokens.")
    return texts


def time_libraries(command: list[str], pieces: list[bytes], texts: Texts) -> Times:
    times: Times = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_pieces(folder / "pieces", pieces)
        write_gguf(folder / "vocab.gguf", pieces)
        for grammar, group in texts.items():
            lines = (" ".join(map(str, tokens)) + "\n" for tokens in group)
            (folder / f"{grammar}.tokens").write_text("".join(lines))
        done = subprocess.run(
            [*command, str(SHARED), name, *texts], stdout=subprocess.PIPE, text=True, check=False
        )
    if done.returncode != 0:
        sys.exit(done.returncode)
    for grammar, what, value in map(str.split, done.stdout.splitlines()):
        times.setdefault(grammar, {}).setdefault(what, []).append(float(value))
    return times


def follow(matcher: llguidance.LLMatcher, tokens: list[int]) -> list[float] | None:
    """The time of the mask before each token and after the last, or None if the text is refused."""
    mask = np.zeros(N_VOCAB // 32, dtype=np.uint32)
    address, size = mask.ctypes.data, mask.nbytes
    times = []
    for token in [*tokens, None]:
        start = time.perf_counter_ns()
        matcher.unsafe_compute_mask_ptr(address, size)
        times.append((time.perf_counter_ns() - start) / 1000)
        if matcher.is_error() or (token is not None and not matcher.consume_token(token)):
            return None
    return times


def time_llguidance(
    tokenizer: llguidance.LLTokenizer, name: str, group: list[list[int]]
) -> list[float]:
    """It refuses some valid texts. Those are left out, and counted."""
    source = (SHARED / f"grammars/{name}.gbnf").read_text(encoding="utf-8")
    try:
        grammar = llguidance.grammar_from("gbnf", source)
    except Exception as error:  # its converter raises the base class
        say(f"llguidance cannot read {name}: {error}")
        return []
    times: list[float] = []
    refusals = []
    for tokens in group:
        matchers = [llguidance.LLMatcher(tokenizer, grammar, log_level=0) for _ in range(N_PASSES)]
        passes = [run for matcher in matchers if (run := follow(matcher, tokens))]
        if not passes:
            refusals.append(matchers[0].get_error().partition("\n")[0])
        times += map(min, zip(*passes, strict=True))
    if refusals:
        say(f"llguidance refuses {len(refusals)} texts for {name}, first with: {refusals[0]:.100}")
    return times


def percentile(values: list[float], percent: int) -> float | None:
    return float(np.percentile(values, percent, method="higher")) if values else None


def summarise(times: dict[str, list[float]]) -> dict[str, Any]:
    summary: dict[str, Any] = {"masks": len(times["cold"])}
    for what in ("cold", "warm", "llguidance", "llama.cpp"):
        summary[what] = {f"p{p}": percentile(times.get(what, []), p) for p in (50, 99)}
    return summary


def judge(times: Times, pooled: dict[str, list[float]]) -> list[dict[str, Any]]:
    vocabulary, with_json = times["vocabulary"], times.get(JSON_GRAMMAR, {})
    rows = [
        ("Mask, new matchers, p50", pooled["cold"], 50, "µs", 20),
        ("Mask, new matchers, p99", pooled["cold"], 99, "µs", 1000),
        ("Compiling the JSON grammar", with_json.get("compile", []), 50, "µs", 2000),
        ("Preparing the vocabulary", vocabulary["prepare"], 50, "ms", 200),
        ("Resolving DRY's default breakers", vocabulary["breakers"], 50, "µs", 1000),
        ("A matcher's memory after ten texts, most", pooled["memory"], 100, "MB", 32),
        ("Default chain with JSON, new, median step", with_json.get("cold-step", []), 50, "R", 4),
        ("Default chain with JSON, warm, median step", with_json.get("warm-step", []), 50, "R", 4),
    ]
    return [
        {"name": name, "value": value, "unit": unit, "target": target, "met": value <= target}
        for name, values, percent, unit, target in rows
        if (value := percentile(values, percent)) is not None
    ]


def show(value: float | None) -> str:
    return "-" if value is None else f"{value:,.{1 if value < 100 else 0}f}"


def print_tables(grammars: dict[str, Any], targets: list[dict[str, Any]]) -> None:
    print("\nMask times in µs, as p50 / p99. The peers' matchers are new, and llama.cpp is timed")
    print("at a sample of the positions.\n")
    print(f"{'Grammar':21}{'Masks':>6}{'New':>15}{'Warm':>13}{'llguidance':>17}{'llama.cpp':>23}")
    for name, summary in grammars.items():
        cold, warm, guidance, llama = (
            f"{show(summary[what]['p50'])} / {show(summary[what]['p99'])}"
            for what in ("cold", "warm", "llguidance", "llama.cpp")
        )
        print(f"{name:21}{summary['masks']:6}{cold:>15}{warm:>13}{guidance:>17} {llama:>22}")
    print(f"\n{'Figure':44}{'Measured':>11}{'Target':>11}")
    for row in targets:
        measured, target = (f"{show(row['value'])} {row['unit']}", f"{row['target']} {row['unit']}")
        print(f"{row['name']:44}{measured:>11}{target:>11}  {'met' if row['met'] else 'MISSED'}")


def measure_gbnf(
    flags: argparse.Namespace, pieces: list[bytes], tokenizer: llguidance.LLTokenizer
) -> dict[str, Any]:
    texts = tokenize_texts(tokenizer, flags.only)
    times = time_libraries([flags.program, "alone" if flags.no_peers else "peers"], pieces, texts)
    pooled: dict[str, list[float]] = {}
    for number, (name, group) in enumerate(texts.items(), 1):
        if not flags.no_peers:
            say(f"[{number}/{len(texts)}] llguidance: {name}")
            times[name]["llguidance"] = time_llguidance(tokenizer, name, group)
        for what, values in times[name].items():
            pooled.setdefault(what, []).extend(values)

    grammars = {name: summarise(times[name]) for name in texts} | {"all": summarise(pooled)}
    targets = judge(times, pooled)
    if not flags.json:
        print_tables(grammars, targets)
    return {"grammars": grammars, "targets": targets}


def measure_schemas(
    flags: argparse.Namespace, pieces: list[bytes], tokenizer: llguidance.LLTokenizer
) -> dict[str, Any]:
    folder = Path(flags.program).resolve().parents[2] / "src/json"
    found = [*folder.glob("liblogitsieve-json.so"), *folder.glob("liblogitsieve-json.dylib")]
    if not found:
        sys.exit(f"Measuring schemas needs the shared JSON library, and {folder} has none.")
    real, suite = (
        [record for record in records if flags.only in record["name"]][:: flags.every]
        for records in schemas.find_records(SHARED / "schemas")
    )
    if not real and not suite:
        sys.exit(f"No schema's name holds {flags.only!r}.")
    padded = pieces + [b""] * (tokenizer.vocab_size - len(pieces))
    bench = schemas.Bench(str(found[0]), padded, tokenizer, not flags.no_peers, flags.explain)
    bench.measure(real, suite, flags.passes, flags.part == "speed")
    if not flags.json:
        bench.print_table()
    return {"schemas": bench.figures}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench-grammar", description=__doc__)
    add = parser.add_argument
    add("program", help=argparse.SUPPRESS)  # grammar-bench, which ./run supplies
    add("--part", choices=["gbnf", "schemas", "speed"], help="one table, or the schemas' times")
    add("--only", default="", metavar="TEXT", help="grammars or schemas with this in the name")
    add("--every", type=positive, default=1, metavar="N", help="take every Nth schema")
    add("--passes", type=positive, default=N_PASSES, metavar="N", help="time schemas N times")
    add("--explain", action="store_true", help="list the schemas that fail, and the slowest")
    add("--no-peers", action="store_true", help="measure logitsieve alone")
    add("--json", action="store_true", help="print JSON instead of tables")
    return parser.parse_args()


def main() -> None:
    flags = read_flags()
    has_shared = (SHARED / "vocab/qwen.tiktoken").exists()
    if not has_shared and flags.part == "gbnf":
        sys.exit(f"GBNF needs the grammars, logits and Qwen vocabulary in {SHARED}.")
    say("Reading the vocabulary..." if has_shared else f"With no {SHARED}, GBNF is left out.")
    pieces = read_pieces() if has_shared else read_demo_pieces()
    tokenizer = make_tokenizer(pieces, N_VOCAB if has_shared else len(pieces) + 1)
    names = json.loads((HERE / "texts.json").read_text(encoding="utf-8"))["texts"]
    names_a_grammar = any(flags.only in name for name in names)
    results: dict[str, Any] = {}
    if flags.part == "gbnf" or (not flags.part and has_shared and names_a_grammar):
        results |= measure_gbnf(flags, pieces, tokenizer)
    if flags.part != "gbnf" and not (flags.only and results):
        results |= measure_schemas(flags, pieces, tokenizer)
    if flags.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()

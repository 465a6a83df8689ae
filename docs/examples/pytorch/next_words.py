"""Picks the next token after each of the demo's prompts, under a different request for each.

    LSV_LIBRARY=build/src/json/liblogitsieve-json.so python docs/examples/pytorch/next_words.py

The demo's recorded rows stand in for a model's forward pass.
"""

from pathlib import Path

import numpy as np
import torch
from lsv import Chain, Vocab
from sampler import sample

DATA = Path(__file__).resolve().parents[3] / "src/tools/demo/data"
END_TOKENS = [0, 2]

REQUESTS: list[dict[str, object]] = [
    {"temperature": 1},
    {"temperature": 0},
    {"top_p": 0.9},
    {"grammar": 'root ::= " len(" [a-z]+ ")"'},
    {"top_n_sigma": 1, "temperature": 1.5},
    {"repetition_penalty": 1.3, "frequency_penalty": 0.5},
    {"top_k": 40, "top_p": 0.95, "min_p": 0.05, "temperature": 0.8},
    {"min_p": 0.05, "xtc_probability": 0.5, "dry_multiplier": 0.8},
]


def read_pieces() -> list[bytes]:
    with (DATA / "vocab.bin").open("rb") as file:
        return [file.read(length[0]) for length in iter(lambda: file.read(1), b"")]


def read_prompts() -> list[list[int]]:
    return [
        list(map(int, line.split())) for line in (DATA / "rows.tokens").read_text().splitlines()
    ]


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pieces, prompts = read_pieces(), read_prompts()
    vocab = Vocab(pieces, END_TOKENS)
    chains = [
        Chain(vocab, request | {"seed": 1}, prompt, n_raw=0)
        for request, prompt in zip(REQUESTS, prompts, strict=True)
    ]

    # An engine does this at every step.
    logits = torch.from_numpy(np.load(DATA / "rows.npy")).to(device, torch.bfloat16)
    samples = sample(chains, logits)
    for chain, picked in zip(chains, samples, strict=True):
        chain.accept(picked.token)

    for prompt, picked in zip(prompts, samples, strict=True):
        assert picked.raw
        text = b"".join(pieces[token] for token in [*prompt, picked.token]).decode(errors="replace")
        print(f"{picked.raw.logprob:7.3f}  {text!r}")
    n_proved = sum(not picked.from_row for picked in samples)
    print(f"On {device}, {n_proved} of {len(samples)} tokens were proved without their row.")


if __name__ == "__main__":
    main()

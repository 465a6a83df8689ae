"""Records real logits from a small language model.

record.py demo FOLDER    the demo's rows, their prompts and the vocabulary
record.py trace FOLDER   a few thousand steps of decoding, for the benchmark

A .npy file holds float32 rows. The .tokens file beside it holds token ids, a sequence per line.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# From nearly certain to wide open, so that the stages have different amounts to remove.
DEMO_PROMPTS = [
    "Once upon a time, in a village by the sea, there lived a",
    "Water is made of hydrogen and",
    "The best thing about winter is the",
    "def mean(values):\n    return sum(values) /",
    "She opened the letter, and her face turned",
    "It rained on Monday. It rained on Tuesday. It rained on",
    "For dinner tonight I am going to cook",
    "My favourite word is",
]

TRACE_REQUESTS = [
    "Write a long story about a lighthouse keeper who finds a map.",
    "Explain in detail how vaccines train the immune system.",
    "Write a Python class for a least-recently-used cache, with tests.",
    "Plan a week of travel in Portugal, day by day.",
    "Write a long poem about the first snow of the year.",
    "A train covers 180 km in 2.5 hours. Work out its speed step by step, then set five more.",
    "List ten imaginary books as JSON, each with a title, a year and a summary.",
    "Write a dialogue in which two friends argue about living in a city.",
]


def write_tokens(path: Path, sequences: Iterable[Iterable[int]]) -> None:
    path.write_text("".join(" ".join(map(str, ids)) + "\n" for ids in sequences))


def piece_bytes(tokenizer: Any) -> list[bytes]:
    """Undoes byte-level BPE's spelling, which moves unprintable bytes to U+0100 and up."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    moved = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable}
    byte_of |= {chr(0x100 + rank): byte for rank, byte in enumerate(moved)}
    spellings = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [bytes(byte_of[letter] for letter in spelling) for spelling in spellings]


def record_demo(model: Any, tokenizer: Any, folder: Path) -> None:
    """One row for each prompt. vocab.bin has each token as a length byte and then its text."""
    prompts = [tokenizer.encode(text) for text in DEMO_PROMPTS]
    rows = [model(torch.tensor([ids])).logits[0, -1].numpy() for ids in prompts]
    np.save(folder / "rows.npy", np.stack(rows))
    write_tokens(folder / "rows.tokens", prompts)
    pieces = piece_bytes(tokenizer)
    (folder / "vocab.bin").write_bytes(b"".join(bytes([len(piece)]) + piece for piece in pieces))


def record_trace(model: Any, tokenizer: Any, folder: Path, n_steps: int) -> None:
    """One pair of files for each reply. Its tokens are the prompt, then one for each row."""
    tokenizer.padding_side = "left"
    chats = [[{"role": "user", "content": request}] for request in TRACE_REQUESTS]
    batch = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_dict=True, return_tensors="pt"
    )
    torch.manual_seed(0)
    print(f"Decoding {len(chats)} replies of up to {n_steps} tokens...", file=sys.stderr)
    output = model.generate(
        **batch,
        max_new_tokens=n_steps,
        do_sample=True,
        temperature=0.8,
        top_k=40,
        top_p=0.95,
        output_logits=True,
        return_dict_in_generate=True,
    )
    width = batch["input_ids"].shape[1]
    for index, sequence in enumerate(output.sequences):
        prompt = sequence[:width][batch["attention_mask"][index].bool()].tolist()
        reply = sequence[width:].tolist()
        if tokenizer.eos_token_id in reply:  # what follows is padding, not decoding
            reply = reply[: reply.index(tokenizer.eos_token_id) + 1]
        rows = [step[index].numpy() for step in output.logits[: len(reply)]]
        np.save(folder / f"reply-{index}.npy", np.stack(rows))
        write_tokens(folder / f"reply-{index}.tokens", [prompt + reply])
        print(f"reply {index}: {len(reply)} steps", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["demo", "trace"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=448, help="the most tokens in a reply")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    with torch.inference_mode():
        if arguments.what == "demo":
            record_demo(model, tokenizer, arguments.folder)
        else:
            record_trace(model, tokenizer, arguments.folder, arguments.steps)


if __name__ == "__main__":
    main()

"""The PyTorch example gives the whole row's tokens and log-probabilities, and seldom needs the row.

LSV_LIBRARY names the JSON library.
"""

import contextlib
import io
import math
import sys
import unittest
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/examples"
sys.path.insert(0, str(EXAMPLES / "pytorch"))

import next_words  # noqa: E402
import sampler  # noqa: E402
from lsv import Chain, Logprobs, Sum, Vocab  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOLERANCE = 1e-4

# Not a whole number of blocks, nor of a mask's words.
N_VOCAB = 49_001
VOCAB = Vocab(next_words.read_pieces()[:N_VOCAB], next_words.END_TOKENS)
ROWS = torch.from_numpy(np.load(next_words.DATA / "rows.npy"))[:, :N_VOCAB].to(DEVICE)
PROMPT = [token for prompt in next_words.read_prompts() for token in prompt if token < N_VOCAB]

Request = dict[str, object]
DEFAULTS: Request = {"top_k": 40, "top_p": 0.95, "min_p": 0.05, "temperature": 0.8}
PENALTIES: Request = {"repetition_penalty": 1.3, "frequency_penalty": 0.4, "presence_penalty": 0.2}
WORDS: Request = {"grammar": 'root ::= (" " [a-z]{1,9} [,.]?){200}'}

# At high temperatures the winner is often outside the list, so the racers and their sums decide.
REQUESTS: list[Request] = [
    {},
    {"temperature": 0},
    {"temperature": 2},
    {"top_p": 0.9},
    {"temperature": 1.7, "top_p": 0.6, "samplers": ["temperature", "top_p"]},
    {"top_n_sigma": 1, "temperature": 1.5},
    {"min_p": 0.05, "xtc_probability": 0.5, "dry_multiplier": 0.8},
    {"logit_bias": {"40000": 14, "260": False, "28": -2}} | PENALTIES,
    DEFAULTS | PENALTIES,
    DEFAULTS | {"grammar": (EXAMPLES / "json.gbnf").read_text()},
    WORDS | PENALTIES | {"top_p": 0.95, "temperature": 1.3},
]


def chains_for(requests: Sequence[Request], **logprobs: int) -> list[Chain]:
    return [
        Chain(VOCAB, request | {"seed": seed}, PROMPT, **logprobs)
        for seed, request in enumerate(requests)
    ]


class Example(unittest.TestCase):
    def assert_alike(self, got: Logprobs | None, truth: Logprobs | None) -> None:
        self.assertEqual(got is None, truth is None)
        if got and truth:
            self.assertEqual(list(got.top()), list(truth.top()))
            np.testing.assert_allclose(
                [got.logprob, got.entropy, *got.top().values()],
                [truth.logprob, truth.entropy, *truth.top().values()],
                rtol=0,
                atol=TOLERANCE,
            )

    def decode(self, chains: Sequence[Chain], rows: torch.Tensor, n_steps: int) -> Counter[str]:
        """Holds each step to the whole row, and counts how the tokens were found."""
        counts: Counter[str] = Counter()
        for step in range(n_steps):
            logits = rows[(torch.arange(len(chains)) + step) % len(rows)]
            given = logits.clone()
            samples = sampler.sample(chains, logits)
            self.assertTrue(torch.equal(logits, given))
            for chain, row, got in zip(chains, logits, samples, strict=True):
                truth = chain.sample_row(row)
                self.assertEqual(got.token, truth.token)
                self.assert_alike(got.raw, truth.raw)
                self.assert_alike(got.final, truth.final)
                chain.accept(got.token)
                counts["from row" if got.from_row else "proved"] += 1
                counts["raced"] += not got.from_row and int((row > row[got.token]).sum()) > 400
        return counts

    def test_a_mixed_batch(self) -> None:
        for dtype in torch.float32, torch.bfloat16, torch.float16:
            with self.subTest(dtype):
                counts = self.decode(chains_for(REQUESTS, n_raw=5), ROWS.to(dtype), 16)
                self.assertLessEqual(counts["from row"], 2)
                self.assertGreater(counts["raced"], 10)

    def test_each_request_alone(self) -> None:
        """In a batch, another plan could ask for what this one's code forgot."""
        for request in REQUESTS:
            with self.subTest(request):
                counts = self.decode(chains_for([request]), ROWS.bfloat16(), 8)
                self.assertLessEqual(counts["from row"], 1)

    def test_tokens_with_every_kind_of_edit(self) -> None:
        """The likeliest tokens have a bias, penalties and DRY, so the total depends on each."""
        likeliest = ROWS[0].topk(4).indices.tolist()
        prompt = [30, *(token for likely in likeliest for token in (likely, 30))]
        request = PENALTIES | {"logit_bias": dict.fromkeys(map(str, likeliest), 6)}
        request |= {"dry_multiplier": 0.8, "dry_allowed_length": 1, "dry_sequence_breakers": []}
        chain = Chain(VOCAB, request, prompt, n_final=4)
        self.assertEqual(self.decode([chain], ROWS, 1)["proved"], 1)

    def test_winners_that_tie_with_the_end_of_the_list(self) -> None:
        """Only its log_ahead can place such a token inside top-p."""
        row = torch.full_like(ROWS[:1], -20)
        row[:, ::100] = 0
        row[:, 7] = 1
        counts = self.decode(chains_for([{"top_p": 0.9}] * 4), row.bfloat16(), 4)
        self.assertEqual(counts["from row"], 0)

    def test_final_logprobs(self) -> None:
        requests = [{}, {"temperature": 2} | PENALTIES, DEFAULTS, DEFAULTS | WORDS]
        for dtype in torch.float32, torch.bfloat16:
            counts = self.decode(chains_for(requests, n_final=5), ROWS.to(dtype), 8)
            self.assertEqual(counts["from row"], 0)

    def test_steps_that_need_the_row(self) -> None:
        """In a flat row, top-k's last place is a tie. Final top-p's plan asks for the row."""
        flat = torch.zeros_like(ROWS[:1])
        counts = self.decode(chains_for([DEFAULTS] * 3), torch.cat([flat, ROWS[:1]]), 2)
        self.assertEqual((counts["from row"], counts["proved"]), (3, 3))
        counts = self.decode(chains_for([{"top_p": 0.999, "temperature": 2}], n_final=1), ROWS, 2)
        self.assertGreater(counts["from row"], 0)

    def test_rows_that_the_engine_masked_and_extreme_settings(self) -> None:
        extremes: list[Request] = [{"temperature": 1e-38}, {"logit_bias": {"9": 3e38}} | PENALTIES]
        for absent in -math.inf, torch.finfo(torch.float32).min:
            rows = ROWS.clone()
            rows[:, 1::3] = absent
            counts = self.decode(chains_for(REQUESTS + extremes, n_raw=2), rows, 4)
            self.assertGreater(counts["proved"], 40)

    def test_a_bad_row_is_an_error_that_says_why(self) -> None:
        for value, message in (math.nan, "NaN"), (-math.inf, "no candidate"):
            rows = ROWS[:3].clone()
            rows[1] = value
            with self.assertRaisesRegex(RuntimeError, message):
                sampler.sample(chains_for([{"top_n_sigma": 1}, {"top_p": 0.9}, {}]), rows)
        with self.assertRaisesRegex(ValueError, "shape"):
            sampler.sample(chains_for([{}]), ROWS[:1, :-1])

    def test_the_least_variate_has_a_logarithm(self) -> None:
        """This key makes the first block's shared word 0."""
        noise = torch.tensor([[0xFFFFFFFF]], device=DEVICE)
        least = sampler.variates(noise, 64).min().item()
        self.assertTrue(0 < least <= 0.5 / 2**32 / 64)

    def test_following_plans_never_reads_the_device(self) -> None:
        """A meta tensor has no values, so anything that would wait for one fails."""
        plans, masks, edits = zip(*(c.plan() for c in chains_for(REQUESTS, n_raw=20)), strict=True)
        rows = torch.empty(len(plans), N_VOCAB, dtype=torch.bfloat16, device="meta")
        fields = sampler.follow(plans, masks, edits, ~Sum(0), rows).values()
        self.assertTrue(all(field.is_meta for field in fields))
        self.assertLessEqual(sum(field[0].nbytes for field in fields), 4096)

    def test_the_program(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            next_words.main()
        self.assertIn("hydrogen and oxygen'", output.getvalue())
        self.assertIn("8 of 8 tokens were proved", output.getvalue())


if __name__ == "__main__":
    torch.set_num_threads(1)
    unittest.main()

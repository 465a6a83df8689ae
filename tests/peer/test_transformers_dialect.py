"""The transformers dialect against that library's own processors, on random settings.

usage: test_transformers_dialect.py CORE_LIBRARY JSON_LIBRARY

Each setting goes through `generate`, so its defaults and its order are the library's own. The
model is a tiny random one whose logits a hook replaces.
"""

import ctypes
import json
import os
import random
import sys
from pathlib import Path

SKIP = 77
N_VOCAB = 300
N_STEPS = 6
N_SETTINGS = 500
EOS = 1
MODEL_LAYER = 0


def switch_to_the_peers_python():
    default = Path(__file__).resolve().parents[2] / ".deps" / "venv" / "bin" / "python"
    python = Path(os.environ.get("LSV_PYTHON", default))
    if not python.exists():
        print(f"skipped: there is no {python}; run ./run setup python, or set LSV_PYTHON")
        sys.exit(SKIP)
    os.execv(python, [str(python), *sys.argv, "--switched"])


class Chain:
    def __init__(self, core, json_library, settings, prompt):
        self.core = core
        self.handle = ctypes.c_void_p()
        options = ctypes.c_void_p()
        text = json.dumps(settings).encode()
        assert core.lsv_options_new(b"transformers", ctypes.byref(options)) == 0
        status = json_library.lsv_options_read_json(
            options, MODEL_LAYER, text, ctypes.c_size_t(len(text))
        )
        assert status == 0, core.lsv_options_error(options)
        assert core.lsv_chain_new(N_VOCAB, ctypes.byref(self.handle)) == 0
        self.call("configure", options)
        core.lsv_options_free(options)
        self.call("prompt", (ctypes.c_int32 * len(prompt))(*prompt), ctypes.c_size_t(len(prompt)))

    def call(self, name, *arguments):
        status = getattr(self.core, "lsv_chain_" + name)(self.handle, *arguments)
        assert status == 0, self.core.lsv_chain_error(self.handle)

    def probs(self, row):
        probs = (ctypes.c_float * N_VOCAB)()
        self.call("probs", (ctypes.c_float * N_VOCAB)(*row), probs)
        return list(probs)


def random_settings(rng):
    def ids(n):
        return rng.sample(range(2, 12), n)

    choices = {
        "temperature": [0.4, 1.0, 1.7],
        "top_k": [0, 1, 5, 120],
        "top_p": [0.0, 0.3, 0.9, 1.0],
        "min_p": [0.0, 0.02, 0.3],
        "typical_p": [0.2, 0.9],
        "epsilon_cutoff": [0.0, 0.003, 0.1],
        "eta_cutoff": [0.002, 0.2],
        "repetition_penalty": [0.7, 1.4],
        "no_repeat_ngram_size": [1, 2, 3],
        "suppress_tokens": [ids(2)],
        "begin_suppress_tokens": [ids(3)],
        "bad_words_ids": [[ids(1), ids(2), ids(2), ids(3)]],
        "sequence_bias": [[[ids(1), 1.5], [ids(2), -3.0], [ids(3), 2.0]]],
        "min_new_tokens": [0, 2, 4],
        "min_length": [5, 83],
        "top_h": [0.2, 0.6, 0.95],
        "forced_bos_token_id": [0, 20],
        "forced_eos_token_id": [EOS, [EOS, 21]],
        "exponential_decay_length_penalty": [(0, 1.3), (2, 0.8), (1, 2.5)],
    }
    settings = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.3}
    if rng.random() < 0.85:
        settings["do_sample"] = True
    ends = settings.get("forced_eos_token_id", EOS)
    if ends != EOS:  # Forced tokens tie.
        settings.pop("top_p", None)
        settings.pop("top_h", None)
    return settings | {"eos_token_id": ends, "max_new_tokens": N_STEPS}


def random_row(rng, settings):
    """Ties are part of top-k's and typical-p's meaning, but top-p and top-H cut them at random."""
    row = [rng.gauss(4 if token < 12 else 0, 2) for token in range(N_VOCAB)]
    if settings.get("top_p", 1.0) == 1.0 and "top_h" not in settings and rng.random() < 0.3:
        return [round(logit * 4) / 4 for logit in row]
    return row


class Peer:
    def __init__(self):
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self.torch = torch
        self.rows = iter([])
        config = transformers.GPT2Config(
            vocab_size=N_VOCAB, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=EOS
        )
        self.model = transformers.GPT2LMHeadModel(config).eval()
        self.model.lm_head.register_forward_hook(
            lambda _module, _inputs, logits: torch.tensor(next(self.rows)).expand_as(logits)
        )

    def generate(self, settings, prompt, rows):
        """Each generated token, with the distribution that it came from."""
        self.rows = iter(rows)
        tokens = self.torch.tensor([prompt])
        output = self.model.generate(
            tokens,
            attention_mask=self.torch.ones_like(tokens),
            pad_token_id=EOS,
            output_scores=True,
            return_dict_in_generate=True,
            **settings,
        )
        generated = output.sequences[0, len(prompt) :].tolist()
        for token, scores in zip(generated, output.scores, strict=True):
            if settings.get("do_sample"):
                yield token, scores[0].double().softmax(0).tolist()
            else:
                yield token, [float(other == token) for other in range(N_VOCAB)]


def main():
    core, json_library = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(sys.argv[2])
    core.lsv_options_error.restype = core.lsv_chain_error.restype = ctypes.c_char_p
    peer = Peer()
    rng = random.Random(4)
    n_steps = 0
    for _ in range(N_SETTINGS):
        settings = random_settings(rng)
        # Longer than llama.cpp's window, with some tokens only at its start.
        prompt = [rng.randrange(2, 12 if i < 10 else 7) for i in range(80)]
        if "forced_bos_token_id" in settings and rng.random() < 0.7:
            prompt = prompt[:1]
        rows = [random_row(rng, settings) for _ in range(N_STEPS)]
        chain = Chain(core, json_library, settings, prompt)
        for row, (token, theirs) in zip(rows, peer.generate(settings, prompt, rows), strict=False):
            gap = max(abs(a - b) for a, b in zip(chain.probs(row), theirs, strict=True))
            assert gap < 1e-5, f"probabilities differ by {gap} for {settings}"
            chain.call("accept", token)
            n_steps += 1
        core.lsv_chain_free(chain.handle)
    assert n_steps > N_SETTINGS * N_STEPS / 2
    print(f"{n_steps} steps of {N_SETTINGS} settings agree with transformers")


if __name__ == "__main__":
    if "--switched" not in sys.argv:
        switch_to_the_peers_python()
    main()

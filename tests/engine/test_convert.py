"""The converted model gives the tokens and logits that transformers gives for the original.

usage: test_convert.py PRINT_LOGITS
"""

import subprocess
import sys

from needs import need_model, switch_python

TEXT = "In 1969, two people walked on the Moon.\n\n  Café? Naïve — they didn't say 你好."


def compare(program, path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    output = subprocess.run([program, path, TEXT], stdout=subprocess.PIPE, check=True).stdout
    name, tokens, rows = output.split(b"\n", 2)
    name, tokens = name.decode(), list(map(int, tokens.split()))
    assert tokens == AutoTokenizer.from_pretrained(name).encode(TEXT)

    torch.set_num_threads(1)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with torch.inference_mode():
        expected = model(torch.tensor([tokens])).logits[0].log_softmax(1)
    got = torch.frombuffer(bytearray(rows), dtype=torch.float32).reshape(expected.shape)
    divergence = (expected.exp() * (expected - got.log_softmax(1))).sum(1)
    print(f"{name}, {len(tokens)} rows: the KL divergence is", end=" ")
    print(f"{divergence.mean():.1e} on average and {divergence.max():.1e} at most")
    # Rounding to 8 bits costs thousandths of a nat. A misplaced weight costs whole nats.
    assert divergence.mean() < 0.02
    assert divergence.max() < 0.1


if __name__ == "__main__":
    model_path = need_model()
    switch_python()
    compare(sys.argv[1], model_path)

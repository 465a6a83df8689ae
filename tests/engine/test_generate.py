"""The generate program, as a person runs it.

usage: test_generate.py GENERATE
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from needs import ROOT, is_smollm2, need_model

GRAMMAR = ROOT / "docs/examples/json.gbnf"
TIMES = r" +\d+\.\d +\d+\.\d\n"


def run(*words):
    command = [PROGRAM, "--model", MODEL, "--threads", "1", *words]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


class Generate(unittest.TestCase):
    def reply(self, *words):
        result = run(*words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_text_under_the_json_grammar_parses(self):
        # The second request asks for no JSON, so the grammar does all the work. DRY and the
        # bias keep a small model from filling an object for ever.
        requests = ["Give the name and age of a cat as JSON.", "Say hello.", "List three colours."]
        flags = ["--grammar", GRAMMAR, "--logit-bias", '[["\\"", 4], ["}", 6]]', "-n", "160"]
        flags += ["--dry-multiplier", "2", "--dry-sequence-breakers", "[]"]
        for seed, request in enumerate(requests):
            result = self.reply(request, "--seed", str(seed), *flags)
            print(result.stdout, end="")
            self.assertNotIn("cut off", result.stderr)
            self.assertIsInstance(json.loads(result.stdout), dict)
            self.assertRegex(result.stderr, "llama.cpp's sampler" + TIMES)

    def test_the_seed_that_it_reports_repeats_a_run(self):
        words = ["Once upon a time", "--raw", "--temp", "3", "--min-p=0", "--ignore-eos", "-n", "8"]
        first = self.reply(*words)
        self.assertRegex(first.stderr, "logitsieve" + TIMES + "  llama.cpp's sampler" + TIMES)
        seed = re.search(r"8 tokens \(cut off.*seed (\d+)", first.stderr)[1]
        self.assertEqual(self.reply(*words, "--seed", seed).stdout, first.stdout)

    def test_flags_beat_the_settings_file(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "settings.json"
            path.write_text(json.dumps({"grammar": 'root ::= "file"', "eta_cutoff": 0.1}))
            self.assertEqual(self.reply("Hi", "--settings", path).stdout, "file\n")
            result = self.reply("- Hi", "--grammar", 'root ::= "flag"', "--settings", path)
        self.assertEqual(result.stdout, "flag\n")
        self.assertIn("not timed: no match for this eta_cutoff", result.stderr)

    @unittest.skipUnless(is_smollm2(), "it needs SmolLM2")
    def test_a_banned_word_leaves_no_stump_and_a_stop_string_ends_the_reply(self):
        words = [
            "The sky is blue because of a phenomenon called",
            "--raw",
            "--temp",
            "0",
            "-n",
            "6",
        ]
        stopped = self.reply(*words, "--stop", "catter")
        self.assertEqual(stopped.stdout, " Rayleigh s\n")
        self.assertIn("ended by a stop string", stopped.stderr)
        banned = self.reply(*words, "--banned-strings", "Rayleigh")
        self.assertNotIn("Ray", banned.stdout)
        self.assertRegex(banned.stderr, r"6 tokens .*\n\d+ more taken back")
        masked = self.reply(*words, "--banned-strings", "Rayleigh", "--backtrack", "false")
        self.assertRegex(masked.stdout, "^ Ray(?!leigh)")

    @unittest.skipUnless(is_smollm2(), "it needs SmolLM2")
    def test_a_grammar_starts_after_the_generation_prompt(self):
        grammar = r'root ::= "<|im_start|>assistant\n" "{}"'
        self.assertEqual(self.reply("Hi", "--grammar", grammar).stdout, "{}\n")

    def test_text_in_brackets_is_a_string_and_a_json_list_is_a_list(self):
        words = ["Hi", "--grammar", 'root ::= "a[1]b[END]c[[x]]d"', "--stop"]
        stops = {"[END]": "a[1]b", "[1]": "a", "[": "a", "[[x]]": "a[1]b[END]c"}
        stops |= {'[ "c", "END"]': "a[1]b[", "[]": "a[1]b[END]c[[x]]d"}
        for stop, text in stops.items():
            self.assertEqual(self.reply(*words, stop).stdout, text + "\n")

    def test_llama_cpp_is_timed_unless_a_format_is_in_force(self):
        words = ["Hi", "-n", "2", "--response-format"]
        self.assertNotIn("not timed", self.reply(*words, '{"type": "text"}').stderr)
        self.assertIn("this format", self.reply(*words, '{"type": "json_object"}').stderr)

    def test_backend_sampling_gives_the_same_text_and_reports_its_traffic(self):
        thinking = ["--reasoning-budget", "5", "--reasoning-budget-start-tag", "<think>"]
        thinking += ["--reasoning-budget-end-tag", "</think>"]
        sky = ["The sky is blue because of a phenomenon called", "--raw", "--top-k", "2"]
        for words, part in [
            (["Name a cat, as JSON.", "--grammar", GRAMMAR], "{"),
            (["Name a cat. <think>", "--raw", "--grammar", GRAMMAR, *thinking], "</think>"),
            ([*sky, "--banned-strings", '["Rayleigh", " the", "ing of"]'], " "),
        ]:
            plain = self.reply(*words, "--seed", "3", "-n", "20")
            backend = self.reply(*words, "--seed", "3", "-n", "20", "--backend-sampling", "true")
            self.assertIn(part, plain.stdout)
            self.assertEqual(backend.stdout, plain.stdout)
            self.assertRegex(backend.stderr, r"proved [1-9]\d* of \d+ steps\n.* \d+ fetched")

    def test_mistakes_are_named(self):
        for words, cause in [
            ([], "give a prompt"),
            (["two", "words"], "quotes"),
            (["Hi", "--temprature", "1"], "temperature"),
            (["Hi", "--colour"], "no such flag"),
            (["Hi", "--top-k"], "needs a value"),
            (["Hi", "--top-k", "many"], "top_k"),
            (["Hi", "--temp", "0,7"], "0,7"),
            (["Hi", "--stop", '["a", "b"'], "stop"),
            (["Hi", "--seed", "1.5"], "seed"),
            (["Hi", "--max-tokens=0"], "whole number"),
            (["Hi", "--dialect", "latin"], "latin"),
            (["Hi", "--settings", GRAMMAR], "json.gbnf"),
            (["Hi", "--grammar", "missing.gbnf"], "missing.gbnf"),
            (["Hi", "--grammar", "root ::= absent"], "absent"),
            (["Hi", "--model", "missing.gguf"], "missing.gguf"),
            (["Hi", "--model", GRAMMAR], "GGUF"),
            (["Hi", "--raw", "--system", "Be brief."], "--raw"),
            (["", "--raw"], "empty"),
            (["7 " * 10000], "context"),
        ]:
            with self.subTest(cause):
                result = run(*words)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    PROGRAM, MODEL = sys.argv.pop(1), need_model()
    unittest.main()

"""Runs the demo or the benchmark as a user does: test_tools.py PROGRAM Demo|Benchmark."""

import json
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = sys.argv.pop(1)


def npy(rows):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": (len(rows), len(rows[0]))})
    values = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + values


class ToolTest(unittest.TestCase):
    def file(self, name, content):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, name)
        path.write_bytes(content)
        return path

    def output(self, *arguments):
        result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_refuses(self, cause, *arguments):
        result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stderr, "error: .*" + cause)


class Demo(ToolTest):
    def sampled(self, *arguments):
        return re.findall(r"sampled +(.*) in [\d.]+ us", self.output(*arguments))

    def test_gives_an_account_of_each_recorded_row(self):
        output = self.output()
        self.assertIn('"Water is made of hydrogen and"', output)
        self.assertRegex(output, r'likeliest +" oxygen"')
        self.assertEqual(len(re.findall(r"tokens left +49152 > top_k 40 > top_p \d+", output)), 8)

    def test_a_seed_gives_the_same_tokens_on_scalar_kernels(self):
        tokens = self.sampled("--seed", "7")
        self.assertEqual(tokens, self.sampled("--seed", "7", "--kernels", "scalar"))
        self.assertNotEqual(tokens, self.sampled("--seed", "8"))

    def test_settings_take_effect(self):
        output = self.output(ROOT / "docs/examples/settings.json")
        self.assertIn('best removed " oxygen", by logit_bias', output)

    def test_samples_a_users_rows(self):
        rows = self.file("rows.npy", npy([[0, 1, 5, 2], [9, 1, 5, 2]]))
        greedy = self.file("greedy.json", b'{"temperature": 0}')
        self.assertEqual(self.sampled(rows, greedy), ["#2", "#0"])

    def test_a_preset_with_dry_runs_on_a_users_rows(self) -> None:
        rows = self.file("rows.NPY", npy([[0, 1, 5, 2]]))
        preset = b'{"dry_multiplier": 0.8, "dry_sequence_breakers": [":", 1], "stop": "a"}'
        output = self.output(rows, self.file("Preset.JSON", preset))
        self.assertIn("DRY has only breakers that are ids", output)
        self.assertIn("stop has no effect", output)
        self.assertIn("> dry 4 >", output)

    def test_says_what_to_do_about_text_with_a_users_rows(self) -> None:
        rows = self.file("rows.npy", npy([[0, 1, 5, 2]]))
        words = self.file("words.json", b'{"bad_words": ["a"]}')
        self.assert_refuses("bad_words.*\\n.*give token ids", rows, words)

    def test_names_the_cause_of_bad_input(self):
        self.assert_refuses("cut.npy: it is truncated", self.file("cut.npy", npy([[1, 2]])[:-1]))
        self.assert_refuses("NaN", self.file("nan.npy", npy([[1, float("nan")]])))
        self.assert_refuses("bad.json: .*top_p", self.file("bad.json", b'{"top_p": "high"}'))
        self.assert_refuses("dialect named x", "--dialect", "x")
        self.assert_refuses("--seed", "--seed", "1x")


class Benchmark(ToolTest):
    ROWS = ROOT / "src/tools/demo/data/rows.npy"

    def test_every_suite_measures_something(self):
        trace = self.file("reply.npy", npy([[0, 1, 5, 2], [9, 1, 5, 2]]))
        trace.with_suffix(".tokens").write_text("1 3 2 0\n")
        cases = "penalised,after 128,creative,clone,copy,rewind,accept,request,of 32000,mirostat 2"
        cases += ",batch,masked,dry listed"
        flags = ["--json", "--trace", trace.parent, "--scenario", cases]
        report = json.loads(self.output(*flags, self.ROWS))
        del report["suites"]["device"]  # it times nothing, and has a test of its own
        (repeats,) = report["suites"].pop("requests")
        self.assertEqual((repeats["usual"]["steps"], repeats["larger"]["steps"]), (100, 100))
        self.assertEqual(len(report["suites"]), 10)
        for name, lines in report["suites"].items():
            self.assertTrue(lines, name)
            for line in lines:
                self.assertLessEqual({"scalar", report["judged"]}, line["us"].keys())

        chart = subprocess.run(
            [sys.executable, ROOT / "bench/chart.py"],
            input=json.dumps(report).encode(),
            capture_output=True,
        )
        self.assertEqual(chart.stderr, b"")
        self.assertIn("creative", ElementTree.fromstring(chart.stdout).itertext())

    def test_counts_the_steps_that_a_device_proves(self) -> None:
        """In the flat row, the last place of top-k is a tie that no list settles."""
        trace = self.file("reply.npy", npy([[0] * 999, list(range(999))]))
        trace.with_suffix(".tokens").write_text("1 3 2 0\n")
        flags = ["--suite", "device", "--scenario", "default", "--trace", trace.parent]
        lines = json.loads(self.output("--json", *flags, self.ROWS))["suites"]["device"]
        self.assertEqual(len(lines), 8)
        self.assertEqual(lines[0]["trace"], {"steps": 2, "fp32": 50, "bf16": 50})
        for line in lines:
            self.assertEqual(line["rows"], {"steps": 128, "fp32": 100, "bf16": 100})
            self.assertEqual((line["wrong"], line["met"]), (0, "JSON" in line["name"]))

    def test_prints_a_table(self):
        output = self.output("--suite", "scenarios", "--scenario", "greedy", "--rows", self.ROWS)
        self.assertRegex(output, r"\n  rows 7 .*\ngreedy .* 1\.30  (met|MISSED)")

    def test_names_the_cause_of_bad_input(self):
        self.assert_refuses("suite named x", "--suite", "x")
        self.assert_refuses("sse9", "--kernels", "sse9")
        self.assert_refuses("no case", "--suite", "scenarios", "--scenario", "zzz", self.ROWS)
        self.assert_refuses("it is empty", self.file("empty.npy", b""))


if __name__ == "__main__":
    unittest.main()

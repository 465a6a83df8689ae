"""generate's --request and --schema, with the files that OpenAI's SDK and pydantic write.

usage: test_requests.py GENERATE
"""

import datetime
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Annotated, Literal

from needs import ROOT, SKIPPED, is_smollm2, need_model, switch_python

if not is_smollm2():
    print("skipped: it needs SmolLM2")
    sys.exit(SKIPPED)
switch_python()

from pydantic import BaseModel, ConfigDict, Field  # noqa: E402

Name = Annotated[str, Field(min_length=1, max_length=12)]


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Pet(Closed):
    name: Name
    kind: Literal["cat", "dog"]
    age: int = Field(ge=0, le=30)


class Visit(Closed):
    day: datetime.date
    room: str = Field(pattern=r"^[A-C][0-9]{2}$")
    pets: list[Pet] = Field(min_length=1, max_length=1)
    paid: bool | None


class Weather(Closed):
    city: Name
    unit: Literal["celsius", "fahrenheit"]


class Sum(Closed):
    terms: list[Annotated[int, Field(ge=0, le=99)]] = Field(max_length=3)


TOOLS = {"get_weather": Weather, "add": Sum}
HI = {"role": "user", "content": "Hi"}


def tool(name):
    function = {"name": name, "strict": True, "parameters": TOOLS[name].model_json_schema()}
    return {"type": "function", "function": function}


def ask(text, **fields):
    messages = [{"role": "user", "content": text}]
    return {"model": "any", "stream": False, "messages": messages, "seed": 1, **fields}


def run(flag, content, *words):
    """The content is the file's bytes, or a value to save as JSON."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        command = [PROGRAM, "--model", MODEL, "--threads", "1", flag, path, *words]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Requests(unittest.TestCase):
    def reply(self, flag, content, *words):
        result = run(flag, content, *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("note:", result.stderr)
        print(result.stdout, end="")
        return result.stdout

    def test_a_response_format_validates(self):
        schema = {"schema": Visit.model_json_schema(), "name": "Visit", "strict": True}
        request = ask("Book a visit to the vet for my cat, as JSON.", stop=None, max_tokens=None)
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
        Visit.model_validate_json(self.reply("--request", request, "--schema-whitespace", "1"))

    def test_the_example_validates_as_windows_saves_it(self):
        text = (ROOT / "docs/examples/request.json").read_text().replace("\n", "\r\n")
        Pet.model_validate_json(self.reply("--request", text.encode("utf-8-sig")))

    def test_a_bare_schema_validates(self):
        schema = json.dumps(Pet.model_json_schema(), indent=2).encode("utf-8-sig")
        Pet.model_validate_json(self.reply("--schema", schema, "Say hello.", "--seed", "1"))

    def test_an_empty_schema_means_any_json(self):
        self.assertRegex(self.reply("--schema", {}, "Hi", "--temp", "0", "-n", "1"), r'^[\[{"\d-]')

    def call(self, choice):
        request = ask("How warm is it in Paris?", tools=[*map(tool, TOOLS)], tool_choice=choice)
        text = self.reply("--request", request | {"parallel_tool_calls": False})
        call = json.loads(re.fullmatch(r"\s*<tool_call>(.*)</tool_call>\s*", text, re.DOTALL)[1])
        TOOLS[call["name"]].model_validate(call["arguments"])
        return call["name"]

    def test_a_required_tool_call_parses(self):
        self.assertIn(self.call("required"), TOOLS)

    def test_a_named_tool_is_called(self):
        self.assertEqual(self.call({"type": "function", "function": {"name": "add"}}), "add")

    def test_every_kind_of_message_reaches_the_prompt(self):
        function = {"arguments": '{"terms":[1,2]}', "name": "add"}
        messages = [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": t} for t in ["Café:", "1+2?"]]},
            {"content": None, "refusal": None, "role": "assistant"}
            | {"tool_calls": [{"id": "c1", "function": function, "type": "function"}]},
            {"role": "tool", "tool_call_id": "c1", "content": "3"},
        ]
        prompt = (
            "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nCafé:\n1+2?<|im_end|>\n"
            '<|im_start|>assistant\n<tool_call>\n{"name": "add", "arguments": {"terms":[1,2]}}\n'
            "</tool_call><|im_end|>\n<|im_start|>user\n<tool_response>\n3\n</tool_response>"
            "<|im_end|>\n<|im_start|>assistant\n"
        )
        # So hot a reply changes with any change to the prompt.
        settings = {"seed": 1, "temperature": 3, "min_p": 0, "ignore_eos": True}
        request = {"messages": messages, "max_completion_tokens": 12, "max_tokens": 1, **settings}
        raw = self.reply("--settings", settings, prompt, "--raw", "-n", "12")
        self.assertEqual(self.reply("--request", request), raw)

    def test_stop_is_honoured_and_flags_beat_the_request(self):
        request = ask("Hi", grammar='root ::= "one two three"', stop=["hre"], max_tokens=1)
        self.assertEqual(self.reply("--request", request, "-n", "20"), "one two t\n")
        self.assertEqual(self.reply("--request", request, "-n", "20", "--stop", " t"), "one\n")

    def test_mistakes_are_named(self):
        image = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}
        for flag, content, words, cause in [
            ("--request", b"", [], "empty"),
            ("--request", b'{\n"messages": [}', [], "line 2"),
            ("--request", json.dumps(ask("Hi")).encode("utf-16"), [], "UTF-16"),
            ("--request", {"prompt": "Hi"}, [], '"messages"'),
            ("--request", {"messages": [HI, "Hi"]}, [], 'messages[1]: "role" is missing'),
            ("--request", {"messages": [HI | {"role": "human"}]}, [], "human"),
            ("--request", {"messages": [image]}, [], "image_url"),
            ("--request", ask(7), [], '"content" must be a string'),
            ("--request", ask("a\0b"), [], "u0000"),
            ("--request", ask("Hi", max_tokens=1.5), [], "max_tokens"),
            ("--request", ask("Hi", response_format={"type": "yaml"}), [], "response_format"),
            ("--request", ask("Hi", tools=[tool("add")], tool_choice="maybe"), [], "tool_choice"),
            ("--request", ask("Hi"), ["Hi"], "no prompt"),
            ("--schema", b"", ["Hi"], "empty"),
            ("--schema", b'{\n"type": }', ["Hi"], "line 2"),
            ("--schema", json.dumps({"type": "null"}).encode("utf-16"), ["Hi"], "UTF-16"),
            ("--schema", {"items": {"type": "text"}}, ["Hi"], "#/items/type"),
            ("--schema", {"name": "Pet", "schema": {"type": "null"}}, ["Hi"], 'inside "schema"'),
            ("--schema", ask("Hi"), ["Hi"], "--request"),
        ]:
            with self.subTest(cause):
                result = run(flag, content, *words)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    PROGRAM, MODEL = sys.argv.pop(1), need_model()
    unittest.main()

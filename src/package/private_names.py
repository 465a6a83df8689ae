"""Keeps one C file's own names from meeting another's, once both are in one file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(
    r"""(?P<comment>/\*.*?\*/|//[^\n]*)
      | (?P<directive>^\#(?:\\\n|/\*.*?\*/|[^\n])*)
      | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
      | \.?\d[\w.]* | \w+ | -> | \.\.\. | \S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
TAG_WORDS = ("struct", "union", "enum")
KEYWORDS = ("void", "char", "short", "int", "long", "float", "double", "unsigned", "bool", "const")


@dataclass
class Word:
    """An identifier, and enough of its surroundings to tell what it is."""

    text: str
    start: int
    before: str
    after: str
    after_next: str
    inside: tuple[str, ...]  # what is open here, outermost first: ( [ { = or a tag word

    def is_member(self) -> bool:
        in_record = self.inside[-1:] in (("struct",), ("union",))
        in_pointer = self.inside[-2:] in (("struct", "("), ("union", "(")) and self.before == "*"
        declared = (in_record and self.after in ";,[:") or (in_pointer and self.after == ")")
        return declared or self.before in (".", "->")

    def is_declared_for_the_file(self) -> bool:
        if self.inside == ("enum",):
            return self.before in "{,"
        if self.inside == ("(",):  # a pointer to a function
            return self.before == "*" and self.after == ")" and self.after_next == "("
        if self.inside or self.text in KEYWORDS or self.text in TAG_WORDS:
            return False
        if self.after == "(":  # neither a return type nor a call of a macro
            return self.after_next != "*" and not self.text.isupper()
        return self.after in ";,=[{"


def words(code: str, offset: int = 0, outer: tuple[str, ...] = ()) -> Iterator[Word]:
    tokens = []
    for match in TOKEN.finditer(code):
        if match["directive"]:
            if match[0].startswith("#define"):
                yield from words(match[0][1:], offset + match.start() + 1, ("#",))
        elif not match["comment"]:
            tokens.append(match)

    texts = [token[0] for token in tokens] + [";", ";"]
    inside = list(outer)
    for i, token in enumerate(tokens):
        text = token[0]
        if text.isidentifier():
            start = offset + token.start()
            yield Word(text, start, texts[i - 1], texts[i + 1], texts[i + 2], tuple(inside))
        elif text == "{":
            inside.append(next((t for t in (texts[i - 1], texts[i - 2]) if t in TAG_WORDS), text))
        elif text in "([" or (text == "=" and not inside):
            inside.append(text)
        elif (text in ")]}" and len(inside) > len(outer)) or (text in ",;" and inside == ["="]):
            inside.pop()


def rename(code: str, new_names: dict[str, str]) -> str:
    """Leaves alone members, comments and strings that are spelt the same."""
    found = [word for word in words(code) if word.text in new_names and not word.is_member()]
    for word in sorted(found, key=lambda word: -word.start):
        code = code[: word.start] + new_names[word.text] + code[word.start + len(word.text) :]
    return code


def named_in_macros(code: str) -> set[str]:
    return {word.text for word in words(code) if word.inside[:1] == ("#",) and not word.is_member()}


def keep_apart(code: str, prefix: str, kept: set[str]) -> str:
    """Puts the prefix on the file's own functions, data and types, and ends its macros with it."""
    declared = {word.text for word in words(code) if word.is_declared_for_the_file()} - kept
    declared -= set(re.findall(r"^extern .*?(\w+)\(", code, re.MULTILINE))
    private = {name for name in declared if not name.lower().startswith(("lsv_", "_"))}
    macros = dict.fromkeys(re.findall(r"^#define (\w+)", code, re.MULTILINE))
    renamed = rename(code, {name: prefix + name for name in private})
    return renamed + "".join(f"#undef {name}\n" for name in macros)

"""logitsieve's calls for schemas and masks, through ctypes."""

import ctypes as C
from collections.abc import Sequence
from typing import Any

OK, EMPTY = 0, 5
MESSAGE_SIZE = 320
Note = C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)
Allocate = C.CFUNCTYPE(C.c_void_p, C.c_void_p, C.c_size_t)
Release = C.CFUNCTYPE(None, C.c_void_p, C.c_void_p)


class SchemaParams(C.Structure):
    _fields_ = (
        ("size", C.c_size_t),
        ("note", Note),
        ("user", C.c_void_p),
        ("whitespace", C.c_int32),
        ("any_key_order", C.c_int32),
        ("closed_objects", C.c_int32),
        ("lenient", C.c_int32),
        ("memory_limit", C.c_size_t),
        ("work_limit", C.c_size_t),
    )


class Allocator(C.Structure):
    _fields_ = (
        ("size", C.c_size_t),
        ("allocate", Allocate),
        ("release", Release),
        ("user", C.c_void_p),
    )


class Meter:
    """An allocator that knows how many bytes are live."""

    def __init__(self) -> None:
        self.blocks: dict[int, Any] = {}
        self.allocator = Allocator(
            C.sizeof(Allocator), Allocate(self.allocate), Release(self.release), None
        )

    def allocate(self, _user: int, size: int) -> int:
        block = C.create_string_buffer(size + 16)
        address = (C.addressof(block) + 15) & ~15
        self.blocks[address] = block
        return address

    def release(self, _user: int, address: int) -> None:
        del self.blocks[address]

    def live(self) -> int:
        return sum(len(block) - 16 for block in self.blocks.values())


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def must(status: int) -> None:
    if status != OK:
        raise RuntimeError(f"logitsieve failed with status {status}")


class Sieve:
    """The libraries and one vocabulary. The JSON library brings the core with it."""

    def __init__(self, path: str, pieces: Sequence[bytes], end: int) -> None:
        self.lib = C.CDLL(path)
        self.n_vocab, self.end = len(pieces), end
        self.mask = (C.c_uint32 * ((len(pieces) + 31) // 32))()
        self.n_words = C.c_size_t(len(self.mask))
        self.message = C.create_string_buffer(MESSAGE_SIZE)
        self.vocab = C.c_void_p()
        texts = (C.c_char_p * len(pieces))(*pieces)
        lengths = (C.c_size_t * len(pieces))(*map(len, pieces))
        must(self.lib.lsv_vocab_new(texts, lengths, len(pieces), C.byref(self.vocab)))
        must(self.lib.lsv_vocab_set_eog(self.vocab, (C.c_int32 * 1)(end), C.c_size_t(1)))

    def close(self) -> None:
        self.lib.lsv_vocab_free(self.vocab)

    def compile(self, schema: bytes, whitespace: int = 64, **switches: bool) -> C.c_void_p:
        params = SchemaParams(C.sizeof(SchemaParams), whitespace=whitespace, **switches)
        grammar = C.c_void_p()
        status = self.lib.lsv_schema_compile(
            self.vocab,
            schema,
            C.c_size_t(len(schema)),
            C.byref(params),
            C.byref(grammar),
            self.message,
            C.c_size_t(MESSAGE_SIZE),
        )
        if status != OK:
            raise Refusal(status, self.message.value.decode())
        return grammar

    def new_chain(self, grammar: C.c_void_p | None, meter: Meter | None = None) -> C.c_void_p:
        chain = C.c_void_p()
        allocator = C.byref(meter.allocator) if meter else None
        must(self.lib.lsv_chain_new_with(self.n_vocab, allocator, C.byref(chain)))
        must(self.lib.lsv_chain_set_vocab(chain, self.vocab))
        if grammar:
            must(self.lib.lsv_chain_add_grammar(chain, grammar))
        return chain

    def takes(self, grammar: C.c_void_p, tokens: Sequence[int]) -> bool:
        """Whether a new chain accepts the tokens, and then the end."""
        chain = self.new_chain(grammar)
        taken = all(self.lib.lsv_chain_accept(chain, token) == OK for token in [*tokens, self.end])
        self.lib.lsv_chain_free(chain)
        return taken

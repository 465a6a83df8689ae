"""As much of logitsieve as the example needs, through ctypes. Every tensor here is on the host."""

import ctypes
import json
import os
import weakref
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p, sizeof
from dataclasses import dataclass
from enum import IntFlag

import torch
from torch import Tensor

# The JSON library brings the core with it.
lib = ctypes.CDLL(os.environ.get("LSV_LIBRARY", "liblogitsieve-json.so.1"))
for function in lib.lsv_status_text, lib.lsv_options_error, lib.lsv_chain_error:
    function.restype = c_char_p

ERROR_INEXACT = 11
LAYER_REQUEST = 2
LOGIT_TYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 2}


class Sum(IntFlag):
    TOTAL = 1
    ENTROPY = 2
    SIGMA = 4
    AHEAD = 8
    RAW = 16


def fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Plan(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("mask", c_void_p),
        ("n_mask_words", c_size_t),
        ("edits", c_void_p),
        ("edits_capacity", c_size_t),
        ("ids", c_void_p),
        ("ids_capacity", c_size_t),
        *fields(c_int64, "ticket noise"),  # signed, to fit a tensor
        *fields(c_size_t, "n_edits n_ids"),
        *fields(c_int32, "has_mask length raw_length n_racers sums"),
        *fields(c_float, "sum_temperature draw_temperature"),
        ("reserved", c_int32),
    )


class Record(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("ticket", c_int64),
        *fields(c_void_p, "ids logits"),
        ("n_ids", c_size_t),
        ("log_ahead", c_void_p),
        ("n_ahead", c_size_t),
        *fields(c_int32, "id_size type"),
        *fields(c_float, "omitted_max omitted_score raw_omitted_max"),
        ("sums", c_uint32),
        *fields(c_float, "log_total entropy sigma raw_log_total raw_entropy"),
        ("reserved", c_int32),
    )


class Input(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_void_p, "logits mask"),
        ("n_mask_words", c_size_t),
        ("ids", c_void_p),
        ("n_ids", c_size_t),
        ("omitted_max", c_float),
        *fields(c_int32, "type edits_applied reserved"),
    )


class Logprobs(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("top_tokens", ctypes.POINTER(c_int32)),
        ("top_logprobs", ctypes.POINTER(c_float)),
        *fields(c_int32, "n_top n_found"),
        *fields(c_float, "logprob entropy"),
    )

    def __init__(self, n_top: int) -> None:
        super().__init__(sizeof(self), (c_int32 * n_top)(), (c_float * n_top)(), n_top)

    def top(self) -> dict[int, float]:
        return {self.top_tokens[i]: self.top_logprobs[i] for i in range(self.n_found)}


@dataclass
class Sample:
    token: int
    raw: Logprobs | None
    final: Logprobs | None
    from_row: bool


def check(status: int) -> None:
    if status:
        raise RuntimeError(lib.lsv_status_text(status).decode())


def token_array(tokens: Sequence[int]) -> tuple[object, c_size_t]:
    return (c_int32 * len(tokens))(*tokens), c_size_t(len(tokens))


def pointer_to(logprobs: Logprobs | None) -> object:
    return None if logprobs is None else byref(logprobs)


class Vocab:
    def __init__(self, pieces: Sequence[bytes], end_tokens: Sequence[int]) -> None:
        self.size = n = len(pieces)
        self.handle = c_void_p()
        texts, lengths = (c_char_p * n)(*pieces), (c_size_t * n)(*map(len, pieces))
        check(lib.lsv_vocab_new(texts, lengths, n, byref(self.handle)))
        weakref.finalize(self, lib.lsv_vocab_free, self.handle)
        check(lib.lsv_vocab_set_eog(self.handle, *token_array(end_tokens)))


class Chain:
    """One sequence. `n_raw` and `n_final` ask for log-probabilities, with n alternatives."""

    def __init__(
        self,
        vocab: Vocab,
        request: Mapping[str, object],
        prompt: Sequence[int],
        n_raw: int | None = None,
        n_final: int | None = None,
    ) -> None:
        self.vocab = vocab  # it must outlive the chain
        self.n_top = n_raw, n_final
        self.handle = c_void_p()
        check(lib.lsv_chain_new(vocab.size, byref(self.handle)))
        weakref.finalize(self, lib.lsv_chain_free, self.handle)
        self._check(lib.lsv_chain_set_vocab(self.handle, vocab.handle))
        self._configure(json.dumps(request).encode())
        self._check(lib.lsv_chain_prompt(self.handle, *token_array(prompt)))

        self._mask = torch.empty((vocab.size + 31) // 32, dtype=torch.int32)
        self._edits = torch.empty(vocab.size, 5, dtype=torch.int32)

    def plan(self) -> tuple[Plan, Tensor, Tensor]:
        """This step's plan, with its mask's words, and its edits as rows of five words."""
        mask, edits = self._mask, self._edits
        plan = Plan(sizeof(Plan), mask.data_ptr(), len(mask), edits.data_ptr(), len(edits))
        self._check(
            lib.lsv_chain_plan(self.handle, byref(plan), *map(pointer_to, self._logprobs()))
        )
        return plan, mask, edits[: plan.n_edits]

    def sample_record(self, record: Record) -> Sample | None:
        """None if the record does not prove the answer."""
        token, (raw, final) = c_int32(), self._logprobs()
        status = lib.lsv_chain_sample_record(
            self.handle, byref(record), byref(token), pointer_to(raw), pointer_to(final)
        )
        if status == ERROR_INEXACT:
            return None
        self._check(status)
        return Sample(token.value, raw, final, from_row=False)

    def sample_row(self, row: Tensor) -> Sample:
        if row.shape != (self.vocab.size,):
            raise ValueError(f"the row's shape is {tuple(row.shape)}, not ({self.vocab.size},)")
        row = row.cpu().contiguous()
        whole = Input(sizeof(Input), row.data_ptr(), type=LOGIT_TYPES[row.dtype])
        token, (raw, final) = c_int32(), self._logprobs()
        status = lib.lsv_chain_sample_ex(
            self.handle, byref(whole), byref(token), pointer_to(raw), pointer_to(final)
        )
        self._check(status)
        return Sample(token.value, raw, final, from_row=True)

    def accept(self, token: int) -> None:
        self._check(lib.lsv_chain_accept(self.handle, token))

    def _configure(self, request: bytes) -> None:
        options = c_void_p()
        check(lib.lsv_options_new(b"neutral", byref(options)))
        try:
            if lib.lsv_options_read_json(options, LAYER_REQUEST, request, c_size_t(len(request))):
                raise ValueError(lib.lsv_options_error(options).decode())
            self._check(lib.lsv_chain_configure(self.handle, options))
        finally:
            lib.lsv_options_free(options)

    def _logprobs(self) -> list[Logprobs | None]:
        return [None if n is None else Logprobs(n) for n in self.n_top]

    def _check(self, status: int) -> None:
        if status:
            raise RuntimeError(lib.lsv_chain_error(self.handle).decode())

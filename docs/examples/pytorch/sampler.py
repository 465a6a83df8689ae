"""Samples a batch whose logits stay on their device, and gives each whole row's token.

Every sequence has its own settings. The batch takes the longest list and every sum that any plan
asks for, which does the others no harm. The host waits for the device once in a step, and once
more if some record does not prove its token. docs/devices.md has the recipe.
"""

from collections.abc import Sequence
from ctypes import sizeof
from functools import reduce
from math import inf
from operator import or_

import torch
from lsv import Chain, Plan, Record, Sample, Sum
from torch import Tensor

FLOAT_MAX = torch.finfo(torch.float32).max

# Fields of lsv_device_record by name, with a row for each sequence.
Fields = dict[str, Tensor]


def sample(chains: Sequence[Chain], logits: Tensor) -> list[Sample]:
    """`logits` has a row for each chain. Nothing changes in a chain until it accepts a token."""
    if any(logits.shape != (len(chains), chain.vocab.size) for chain in chains):
        raise ValueError(f"logits of shape {tuple(logits.shape)} do not fit these chains")
    plans, masks, edits = zip(*(chain.plan() for chain in chains), strict=True)
    sums = Sum(reduce(or_, (plan.sums for plan in plans)))
    fields = download(follow(plans, masks, edits, sums, logits))

    proved = [
        chain.sample_record(record_of(fields, i, plan, sums)) if plan.length > 0 else None
        for i, (chain, plan) in enumerate(zip(chains, plans, strict=True))
    ]
    unproved = [i for i, answer in enumerate(proved) if answer is None]
    rows = iter(logits[upload(torch.tensor(unproved), logits)].cpu() if unproved else ())
    return [
        answer or chain.sample_row(next(rows)) for chain, answer in zip(chains, proved, strict=True)
    ]


# ---- On the device: nothing here waits for it ----


def follow(
    plans: Sequence[Plan], masks: Sequence[Tensor], edits: Sequence[Tensor], sums: Sum, rows: Tensor
) -> Fields:
    length = max(1, *(plan.length for plan in plans))
    raw_length = max(plan.raw_length for plan in plans)
    n_racers = max(plan.n_racers for plan in plans)
    n_ahead = max(plan.n_racers if plan.sums & Sum.AHEAD else 0 for plan in plans)
    temperatures = [[plan.sum_temperature, plan.draw_temperature] for plan in plans]
    sum_temperature, draw_temperature = upload(torch.tensor(temperatures), rows).split(1, dim=1)

    z = rows.to(torch.float32, copy=True)
    apply_masks(z, {i: masks[i] for i, plan in enumerate(plans) if plan.has_mask})
    apply_edits(z, edits)

    greatest, ids = z.topk(length)
    fields = {"omitted_max": greatest[:, -1:]}
    if raw_length:
        greatest, raw_ids = rows.topk(raw_length)
        fields["raw_omitted_max"] = greatest[:, -1:].float()
        ids = torch.cat([ids, raw_ids], dim=1)
    if n_racers:
        noise = upload(torch.tensor([[plan.noise] for plan in plans]), rows)
        scores = divided(z, draw_temperature) - variates(noise, z.shape[1]).log()
        greatest, racers = scores.masked_fill(z > fields["omitted_max"], -inf).topk(n_racers + 1)
        fields["omitted_score"] = greatest[:, -1:]
        ids = torch.cat([ids, racers[:, :-1].flip(1)], dim=1)  # the best last, for log_ahead

    if sums & (Sum.TOTAL | Sum.ENTROPY | Sum.SIGMA | Sum.AHEAD):
        y = divided(z, sum_temperature)
    if sums & (Sum.TOTAL | Sum.ENTROPY):
        fields["log_total"], fields["entropy"] = total_and_entropy(y)
    if sums & Sum.SIGMA:
        fields["sigma"] = deviation(y)
    if sums & Sum.AHEAD:
        aheads = [log_ahead(y, racer) for racer in ids[:, -n_ahead:].split(1, dim=1)]
        fields["log_ahead"] = torch.cat(aheads, dim=1)
    if sums & Sum.RAW:
        fields["raw_log_total"], fields["raw_entropy"] = total_and_entropy(rows.float())
    return fields | {"ids": ids.int(), "logits": rows.gather(1, ids).float()}


def apply_masks(z: Tensor, masks: dict[int, Tensor]) -> None:
    if not masks:
        return
    rows = upload(torch.tensor(list(masks)), z)
    words = upload(torch.stack(list(masks.values())), z)
    bits = words[:, :, None] >> torch.arange(32, dtype=torch.int32, device=z.device) & 1
    z[rows] = z[rows].masked_fill(bits.flatten(1)[:, : z.shape[1]] == 0, -inf)


def apply_edits(z: Tensor, edits: Sequence[Tensor]) -> None:
    """No token has two edits, so one scatter serves the batch."""
    rows = upload(torch.cat([torch.full((len(own),), i) for i, own in enumerate(edits)]), z)
    table = upload(torch.cat(list(edits)), z)
    tokens = table[:, 0].long()
    before, scale, after, last = table.view(torch.float32)[:, 1:].unbind(1)
    x = z[rows, tokens].masked_fill(before == -inf, -inf)
    x = saturated(x, x + before)
    x = saturated(x, torch.where(x > 0, x / scale, x * scale))
    x = saturated(x, x + after)
    z[rows, tokens] = saturated(x, x + last)


def saturated(old: Tensor, new: Tensor) -> Tensor:
    """A token that is present stays finite, and one that is absent stays absent."""
    return torch.where(old == -inf, old, new.clamp(-FLOAT_MAX, FLOAT_MAX))


def divided(z: Tensor, temperature: Tensor) -> Tensor:
    return saturated(z, z / temperature)


def variates(noise: Tensor, n_vocab: int) -> Tensor:
    """Each token's E, as docs/draw.md defines it, or a little less: a score may be too high."""
    low, high = noise.view(torch.int32)[:, :, None].split(1, dim=1)

    def word(counter: Tensor) -> Tensor:
        return mix(mix(counter + low) ^ high)

    def exponential(counter: Tensor) -> Tensor:
        return -torch.log1p(shifted(word(counter), 8).float() * -(2.0**-24))

    n_blocks = (n_vocab + 63) // 64
    tokens = torch.arange(n_blocks * 64, dtype=torch.int32, device=noise.device).view(-1, 64)
    blocks = tokens[:, :1] // 64
    # No true variate is as low as the floor, which keeps the logarithm finite.
    shared = (exponential(4 * blocks + 1) / 64).clamp(min=2.0**-40)
    is_leader = tokens % 64 == shifted(word(4 * blocks + 2), 26)
    return (shared + exponential(4 * tokens).masked_fill(is_leader, 0)).flatten(1)[:, :n_vocab]


def mix(x: Tensor) -> Tensor:
    """int32 wraps as uint32 does, so only the shifts and the constants differ from C."""
    x = (x ^ shifted(x, 16)) * (0x85EBCA6B - 2**32)
    x = (x ^ shifted(x, 13)) * (0xC2B2AE35 - 2**32)
    return x ^ shifted(x, 16)


def shifted(x: Tensor, n: int) -> Tensor:
    return x >> n & 0xFFFFFFFF >> n


def total_and_entropy(y: Tensor) -> tuple[Tensor, Tensor]:
    """A row with no token gives -inf and 0, not NaN."""
    greatest = y.amax(1, keepdim=True).clamp(min=-FLOAT_MAX)
    weights = (y - greatest).exp()
    total = weights.sum(1, keepdim=True)
    entropy = torch.special.entr(weights / total.clamp(min=1)).sum(1, keepdim=True)
    return greatest + total.log(), entropy


def deviation(y: Tensor) -> Tensor:
    absent = y == -inf
    count = (~absent).sum(1, keepdim=True).clamp(min=1)
    mean = (y.masked_fill(absent, 0) / count).sum(1, keepdim=True)
    return ((y - mean).masked_fill(absent, 0).square().sum(1, keepdim=True) / count).sqrt()


def log_ahead(y: Tensor, racer: Tensor) -> Tensor:
    own = y.gather(1, racer)
    is_earlier = torch.arange(y.shape[1], device=y.device) < racer
    is_ahead = (y > own) | (y == own) & is_earlier
    return y.masked_fill(~is_ahead, -inf).logsumexp(1, keepdim=True)


# ---- Between the host and the device ----


def upload(tensor: Tensor, beside: Tensor) -> Tensor:
    return tensor.to(beside.device, non_blocking=True)


def download(fields: Fields) -> Fields:
    """One copy. Every field has 32 bits, so they can share a tensor."""
    words = torch.cat([field.view(torch.int32) for field in fields.values()], dim=1).cpu()
    parts = words.split([field.shape[1] for field in fields.values()], dim=1)
    return {name: part.view(fields[name].dtype) for name, part in zip(fields, parts, strict=True)}


def record_of(fields: Fields, row: int, plan: Plan, sums: Sum) -> Record:
    """It points into `fields`."""
    record = Record(sizeof(Record), plan.ticket, id_size=4, sums=sums)
    record.omitted_score = record.raw_omitted_max = FLOAT_MAX
    record.n_ids = fields["ids"].shape[1]
    record.n_ahead = fields["log_ahead"].shape[1] if sums & Sum.AHEAD else 0
    for name, field in fields.items():
        is_array = name in ("ids", "logits", "log_ahead")
        setattr(record, name, field[row].data_ptr() if is_array else field[row].item())
    return record

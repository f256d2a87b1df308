"""Checks for the exercises of chapter 15."""

import torch
from torch import Tensor

from ... import cif, cif_band, inspect_rnnt
from ...examples import random_batch
from ...losses.reduction import reduce
from ..checking import compare, expect_integers
from .trials import Answer, draw_sizes, exercise


def _position(seed: int, frames: list[int], lengths: list[int]) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    weights = 0.5 + torch.rand(len(frames), max(frames), generator=generator, dtype=torch.float64)
    return cif(weights[..., None], weights, frames, lengths, backend="wavefront").position


@exercise
def smallest_radii(answer: Answer, seed: int) -> None:
    """`answer(position, label_frames)` is the least (below, above) that holds that path."""
    T, U = draw_sizes(seed, T=(5, 8), U=(5, 9))
    position = _position(seed, [T], [U])[0]
    (lattice,) = inspect_rnnt(*random_batch(1, T, U, 6, seed=seed), blank=0)
    steps = [step[:2] for step in lattice.best_path().steps]
    frames = [t for (t, u), (_, after) in zip(steps, steps[1:]) if after > u]
    offsets = [u - int(position[t]) for t, u in steps]
    given = f"position={[round(c, 2) for c in position.tolist()]}, label_frames={frames}"
    expected = torch.tensor([-min(offsets), max(offsets) + 1])
    compare("(below, above)", answer(position, torch.tensor(frames)), expected, given=given)


@exercise
def batch_band(answer: Answer, seed: int) -> None:
    """`answer(position, Us, below, above)` is the band (B, T, W), where no repair is needed."""
    longest, shortest, below, above = draw_sizes(seed, U=(7, 9), u=(1, 2), b=(2, 3), a=(2, 3))
    for lengths in ([longest, shortest], [2, 1], [longest - 2, longest]):
        position = _position(seed, [30, 30], lengths)
        expected = cif_band(position, [30, 30], lengths, below=below, above=above)
        got = answer(position, torch.tensor(lengths), below, above)
        compare("band", got, expected, axes="btw", given=f"Us={lengths}, radii {below} and {above}")
        expect_integers("band", got)


@exercise
def pooled(answer: Answer, seed: int) -> None:
    """`answer(values, lengths)` is a term over several batches, as if they had been one."""
    generator = torch.Generator().manual_seed(seed)
    lengths = [torch.randint(1, 30, (B,), generator=generator) for B in (4, 4, 1)]
    lengths.append(torch.zeros(2, dtype=torch.int64))
    losses = [5 * torch.rand(len(own), generator=generator) for own in lengths]
    values = [float(reduce(x, own.numpy(), "mean_volume")) for x, own in zip(losses, lengths)]
    for some in slice(None), slice(3, None):  # all the batches, then only the silent one
        expected = reduce(torch.cat(losses[some]), torch.cat(lengths[some]).numpy(), "mean_volume")
        given = f"lengths={[own.tolist() for own in lengths[some]]}"
        compare("the term", answer(values[some], lengths[some]), expected, given=given)

"""Checks of a batch and its transcripts, which every loss shares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..lattice.checks import IntegerInput, check_floats, check_integer, check_lengths, host_integers
from ..lattice.description import NO_ARC, Integers


class Transcripts(NamedTuple):
    """A checked batch of targets and lengths."""

    labels: Integers
    """(B, U+1) the label that follows each row, and NO_ARC from row U_b on."""
    frames: Integers
    """(B,) T_b."""
    lengths: Integers
    """(B,) U_b."""

    def of(self, b: int) -> list[int]:
        """Utterance b's labels, without padding."""
        return self.labels[b, : self.lengths[b]].tolist()

    def arc_classes(self, blank: int, device: torch.device) -> Tensor:
        """(B, U+1, 2) the blank and the next label of each row; class 0 where no label is left."""
        classes = np.stack([np.full_like(self.labels, blank), self.labels.clip(min=0)], 2)
        return torch.from_numpy(classes).to(device, non_blocking=True)


def real_steps(lengths: Integers, values: Tensor) -> Tensor:
    """(B, N) which steps of values (B, N, ...) are not padding, on its device."""
    real = np.arange(values.shape[1]) < lengths[:, None]
    return torch.from_numpy(real).to(values.device, non_blocking=True)


def zero_padding(values: Tensor, lengths: Integers) -> Tensor:
    """values (B, N, D) with zeros in its padding, where the gradient is then zero too."""
    if lengths.min() == values.shape[1]:
        return values
    return torch.where(real_steps(lengths, values)[..., None], values, 0.0)


def check_companion(name: str, values: Tensor, other_name: str, other: Tensor) -> None:
    """Two tensors that are added together agree in their first and last axes, and their device."""
    if (len(values), values.shape[-1], values.device) != (
        len(other),
        other.shape[-1],
        other.device,
    ):
        raise ValueError(
            f"{name} has shape {tuple(values.shape)} on {values.device}; expected the first axis, "
            f"last axis and device of {other_name}, which is {tuple(other.shape)} on {other.device}"
        )


def check_class(name: str, index: int, classes: int) -> int:
    """The class that `index` names; a negative one counts from the last class."""
    index = check_integer(name, index)
    if not -classes <= index < classes:
        raise ValueError(f"{name} is {index}; expected {-classes}..{classes - 1} for V={classes}")
    return index % classes


def check_durations(name: str, durations: Sequence[int], least: int) -> tuple[int, ...]:
    """Whole numbers of frames, all different and none below `least`."""
    checked = tuple(check_integer(f"{name}[{i}]", d) for i, d in enumerate(durations))
    if len(set(checked)) < len(checked) or any(d < least for d in checked):
        raise ValueError(
            f"{name} is {list(checked)}; expected different numbers, each at least {least}"
        )
    return checked


def check_labels(
    targets: Integers, lengths: Integers, batch: int, classes: int, blanks: Sequence[int] = ()
) -> Integers:
    """(B, U+1) the real labels, each a class that is no blank, padded with NO_ARC."""
    if targets.ndim != 2 or len(targets) != batch:
        raise ValueError(f"targets has shape {targets.shape}; expected (B, U) with B={batch}")
    check_lengths("target_lengths", lengths, batch, 0, targets.shape[1])
    real = np.arange(targets.shape[1]) < lengths[:, None]
    wrong = targets.view(np.uint64) >= classes  # unsigned, a negative label is too large
    for blank in blanks:
        wrong |= targets == blank
    wrong &= real
    if np.count_nonzero(wrong):
        b, u = np.argwhere(wrong)[0]
        problem = "a blank" if targets[b, u] in blanks else "out of range"
        others = f" other than the blanks {list(blanks)}" if blanks else ""
        raise ValueError(
            f"targets[{b}, {u}] is {targets[b, u]} (utterance {b}), which is {problem}; "
            f"expected a class in 0..{classes - 1}{others}"
        )
    labels = np.empty((batch, targets.shape[1] + 1), np.int64)
    labels.fill(NO_ARC)
    np.copyto(labels[:, :-1], targets, where=real)
    return labels


def check_transcripts(
    shape: Sequence[int],
    targets: IntegerInput,
    logit_lengths: IntegerInput,
    target_lengths: IntegerInput,
    *,
    classes: int,
    blanks: Sequence[int],
    may_be_joined: bool = False,
) -> Transcripts:
    """Check targets and lengths against a shape that starts (B, T).

    If `may_be_joined`, targets with one axis are the utterances' labels, end to end.
    """
    padded, frames, lengths = host_integers(
        targets=targets, logit_lengths=logit_lengths, target_lengths=target_lengths
    )
    batch, frame_axis = shape[:2]
    check_lengths("logit_lengths", frames, batch, 1, frame_axis)
    if may_be_joined and padded.ndim == 1:
        padded = _split(padded, lengths, batch)
    return Transcripts(check_labels(padded, lengths, batch, classes, blanks), frames, lengths)


def _split(joined: Integers, lengths: Integers, batch: int) -> Integers:
    check_lengths("target_lengths", lengths, batch, 0, len(joined))
    if lengths.sum() != len(joined):
        raise ValueError(
            f"targets has shape {joined.shape}; expected (B, U), or all the labels end to end, "
            f"which target_lengths says are {lengths.sum()}"
        )
    padded = np.zeros((batch, lengths.max()), np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = joined
    return padded


class NodeBatch(NamedTuple):
    """A transducer's batch, with the shape (B, T, U+1, V) of its logits in their place."""

    shape: Sequence[int]
    targets: IntegerInput
    logit_lengths: IntegerInput
    target_lengths: IntegerInput
    name: str = "logits"
    """The argument that has the U+1 axis."""

    def transcripts(self, classes: int, blanks: Sequence[int]) -> Transcripts:
        batch = self.shape, self.targets, self.logit_lengths, self.target_lengths
        transcripts = check_transcripts(*batch, classes=classes, blanks=blanks)
        check_label_axis(self.name, self.shape[2], transcripts)
        return transcripts


def node_batch(
    logits: Tensor, targets: IntegerInput, logit_lengths: IntegerInput, target_lengths: IntegerInput
) -> NodeBatch:
    check_floats("logits", logits, ("B", "T", "U+1", "V"))
    return NodeBatch(logits.shape, targets, logit_lengths, target_lengths)


def check_label_axis(name: str, size: int, transcripts: Transcripts) -> None:
    """The axis of label positions has U+1 entries."""
    expected = transcripts.labels.shape[1]
    if size != expected:
        hint = ": it is U and not U+1, so it lacks a row" if size == expected - 1 else ""
        raise ValueError(
            f"{name} has {size} label positions, but targets has U={expected - 1}{hint}; "
            f"expected U+1={expected}, one for each number of labels written, 0..U"
        )

"""Decoding a transducer: walking a lattice whose labels are not known in advance."""

from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar, NamedTuple, Protocol

import torch
from torch import Tensor

from ... import decoding
from ...decoding.lm.fusion import Fusion
from ...decoding.model import JoinerStep, Model, PredictorStep
from ...decoding.transducer_beam import BeamSearch
from ...decoding.transducer_greedy import walk
from ..corpora.vocabulary import Vocabulary
from ..moves import Moves
from .hypotheses import Hypothesis, hypotheses

# The longest digit and its space are six symbols, and a model may emit them all in one frame.
MAX_SYMBOLS = 10


class TransducerParts(Protocol):
    """What the searches need of a `Transducer`."""

    name: ClassVar[str]
    vocabulary: Vocabulary
    moves: Moves

    def encode(self, features: Tensor) -> Tensor: ...

    def search_parts(self) -> tuple[PredictorStep, JoinerStep]: ...


class GreedyStep(NamedTuple):
    """One joiner evaluation, at node (t, u), and the arc taken from there."""

    t: int
    u: int
    log_probs: tuple[float, ...]  # one for each of `model.moves.columns`
    token: int  # a column
    capped: bool  # the model preferred a label, but the cap forced a blank


class GreedyResult(NamedTuple):
    """The one path that greedy search follows."""

    text: str
    labels: tuple[int, ...]
    label_frames: tuple[int, ...]
    log_prob: float  # of this path alone, not of the text
    decode_steps: int  # joiner evaluations: T + U for RNN-T, and fewer if frames are skipped
    trace: tuple[GreedyStep, ...]
    durations: tuple[int, ...]  # the frames that each step of the trace consumes


@torch.no_grad()
def greedy_search(
    model: TransducerParts,
    features: Tensor,
    *,
    max_symbols: int = MAX_SYMBOLS,
    overshoot: bool = False,
) -> GreedyResult:
    """Take the likeliest arc out of each node, for features (frames, coefficients).

    The one loop serves RNN-T, multi-blank and TDT, which differ only in how far an arc goes.
    A model that kept choosing labels of duration 0 would never finish, so after `max_symbols`
    of them in one frame a blank is taken regardless. `overshoot` is as in `decoding.greedy`.
    """
    _require_transducer("greedy_search", model)
    encoded = [model.encode(features)]
    return greedy_batch(model, encoded, max_symbols=max_symbols, overshoot=overshoot, trace=True)[0]


def greedy_batch(
    model: TransducerParts,
    encoded: Sequence[Tensor],
    *,
    max_symbols: int = MAX_SYMBOLS,
    overshoot: bool = False,
    trace: bool = False,
) -> list[GreedyResult]:
    """`greedy_search` on several utterances' encoded frames (T, D), by default with no trace."""
    lengths = [len(frames) for frames in encoded]
    parts = _parts(model, encoded)
    paths = walk(parts, lengths, max_symbols=max_symbols, overshoot=overshoot, trace=trace)
    return [_summarise(model, path) for path in paths]


def _parts(model: TransducerParts, encoded: Sequence[Tensor]) -> Model:
    starts = accumulate(map(len, encoded[:-1]), initial=0)
    return Model(torch.cat(list(encoded)), starts, *model.search_parts(), model.moves.arcs)


def _summarise(model: TransducerParts, path: decoding.Hypothesis) -> GreedyResult:
    labels = tuple(map(model.moves.classes.__getitem__, path.labels))
    return GreedyResult(
        text=model.vocabulary.decode(labels),
        labels=labels,
        label_frames=path.frames,
        log_prob=path.log_prob,
        decode_steps=path.steps,
        trace=tuple(GreedyStep(s.t, s.u, s.log_probs, s.token, s.capped) for s in path.trace),
        durations=tuple(step.duration for step in path.trace),
    )


@torch.no_grad()
def beam_search(
    model: TransducerParts,
    features: Tensor,
    *,
    width: int = 4,
    max_symbols: int = MAX_SYMBOLS,
    lm: decoding.LanguageModel | None = None,
    lm_weight: float = 0.5,
    length_bonus: float = 0.0,
    internal_lm_weight: float = 0.0,
) -> list[Hypothesis]:
    """Up to `width` texts for features (frames, coefficients), likeliest first.

    This is the forward algorithm over many label sequences at once, keeping the best `width` at
    each frame. Paths that spell the same text are added together, and none is counted twice.
    The options are as in `decoding.beam`, and `lm` counts labels as the vocabulary does.
    """
    _require_transducer("beam_search", model)
    encoded, classes = model.encode(features), model.moves.classes
    fusion = Fusion(lm, lm_weight, length_bonus, classes=classes)
    fusion.check_classes(len(model.vocabulary))
    search = BeamSearch(_parts(model, [encoded]), fusion, width, max_symbols, internal_lm_weight)
    found = search.run([len(encoded)])[0]
    beam = {tuple(classes[column] for column in h.labels): h.log_prob for h in found}
    return hypotheses(beam, model.vocabulary)


def _require_transducer(search: str, model: TransducerParts) -> None:
    if not hasattr(model, "search_parts"):
        raise TypeError(
            f"{search} needs a transducer, not a {model.name} model; "
            f"for CTC, use ctc_{search}(model.log_probs(features), model.vocabulary)"
        )

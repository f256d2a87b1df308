"""Decoding a transducer: walking a lattice whose labels are not known in advance."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ... import decoding
from ...decoding.beams import Beam, best, floor
from ...decoding.checks import require_positive
from ...decoding.model import JoinerStep, Model, PredictorStep
from ...decoding.transducer_greedy import walk
from ..corpora.vocabulary import Vocabulary
from ..moves import Moves
from ..networks import Joiner, Predictor
from .hypotheses import Hypothesis, hypotheses

# The longest digit and its space are six symbols, and a model may emit them all in one frame.
MAX_SYMBOLS = 10


class TransducerParts(Protocol):
    """What the searches need of a `Transducer`."""

    name: ClassVar[str]
    vocabulary: Vocabulary
    moves: Moves
    predictor: Predictor
    joiner: Joiner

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
    parts = _parts(model, pad_sequence(list(encoded), batch_first=True))
    paths = walk(parts, lengths, max_symbols=max_symbols, overshoot=overshoot, trace=trace)
    return [_summarise(model, path) for path in paths]


def _parts(model: TransducerParts, encoded: Tensor) -> Model:
    return Model(encoded, *model.search_parts(), model.moves.arcs)


def _summarise(model: TransducerParts, path: decoding.Hypothesis) -> GreedyResult:
    labels = tuple(model.moves.classes[column] for column in path.labels)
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
    model: TransducerParts, features: Tensor, *, width: int = 4, max_symbols: int = MAX_SYMBOLS
) -> list[Hypothesis]:
    """Up to `width` texts for features (frames, coefficients), likeliest first.

    This is the forward algorithm over many label sequences at once, keeping the best `width` at
    each frame. Paths that spell the same text are added together, and none is counted twice.
    """
    _require_transducer("beam_search", model)
    if type(model.moves) is not Moves:
        raise TypeError(
            f"beam_search crosses one frame at a time, and a {model.name} model skips frames; "
            "use greedy_search"
        )
    require_positive(width=width, max_symbols=max_symbols)
    beam: Beam = {(): 0.0}
    for frame in model.encode(features):
        beam = _cross_frame(model, frame, beam, width=width, max_symbols=max_symbols)
    return hypotheses(beam, model.vocabulary)


def _cross_frame(
    model: TransducerParts, frame: Tensor, beam: Beam, *, width: int, max_symbols: int
) -> Beam:
    """Extend each prefix by up to `max_symbols` labels and then the blank that leaves the frame."""
    blank = model.vocabulary.blank
    crossed: Beam = {}
    for _ in range(max_symbols + 1):
        prefixes = list(beam)
        log_probs = model.joiner(frame, model.predictor.after(prefixes)).log_softmax(dim=-1)
        scores = np.array(list(beam.values()))[:, None] + log_probs.cpu().numpy()  # (prefixes, V)
        for prefix, score in zip(prefixes, scores[:, blank]):
            crossed[prefix] = float(np.logaddexp(crossed.get(prefix, -math.inf), score))
        scores[:, blank] = -math.inf
        # More arcs only lower a score, so drop whatever already trails a full beam.
        survivors = np.argwhere(scores > floor(crossed, width)).tolist()
        beam = best({(*prefixes[i], label): scores[i, label] for i, label in survivors}, width)
        if not beam:
            break
    return best(crossed, width)


def _require_transducer(search: str, model: TransducerParts) -> None:
    if not hasattr(model, "search_parts"):
        raise TypeError(
            f"{search} needs a transducer, not a {model.name} model; "
            f"for CTC, use ctc_{search}(model.log_probs(features), model.vocabulary)"
        )

"""Joint decoding: a beam search over labels, scored by an attention decoder and by CTC."""

from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from ...decoding.beams import Beam, best, floor
from ...decoding.checks import require_positive
from ...decoding.ctc_prefix import CTCPrefix
from ...lattice.checks import check_number
from ..attention import AttentionDecoder
from ..corpora.vocabulary import Vocabulary
from .hypotheses import Hypothesis, hypotheses


class JointParts(Protocol):
    """What the search needs of a `JointRecogniser`."""

    name: ClassVar[str]
    vocabulary: Vocabulary
    settings: Any  # with a `ctc_weight`
    output: nn.Linear  # the CTC half
    decoder: AttentionDecoder

    def encode(self, features: Tensor) -> Tensor: ...


class _Partial(NamedTuple):
    """An unfinished text, as each half of the model sees it."""

    ctc: CTCPrefix
    decoder_log_prob: float


@torch.no_grad()
def joint_search(
    model: JointParts,
    features: Tensor,
    *,
    width: int = 4,
    ctc_weight: float | None = None,
) -> list[Hypothesis]:
    """Up to `width` texts of at most T labels for features (frames, coefficients), best first.

    A text's score is `ctc_weight * log P_ctc + (1 - ctc_weight) * log P_decoder`, so 0 is the
    decoder alone and 1 is CTC alone. The weight defaults to the one that the model trained with.
    """
    if not hasattr(model, "decoder"):
        raise TypeError(f"joint_search needs an attention decoder; a {model.name} model has none")
    ctc_weight = model.settings.ctc_weight if ctc_weight is None else ctc_weight
    check_number("ctc_weight", ctc_weight, low=0, high=1)
    require_positive(width=width)
    encoded, eos = model.encode(features), model.decoder.eos
    empty = CTCPrefix.empty(model.output(encoded).log_softmax(dim=-1), blank=eos)
    beam = [_Partial(empty, 0.0)]
    finished: Beam = {}
    reading, newest = model.decoder.start(encoded), [eos]
    # CTC cannot spell more than T labels, but a decoder on its own might never stop.
    for _ in range(len(encoded) + 1):
        logits, reading = model.decoder.step(reading, torch.tensor(newest, device=encoded.device))
        decoder_scores, scores = _score(logits, beam, ctc_weight)
        finished |= {partial.ctc.labels: float(s) for partial, s in zip(beam, scores[:, eos])}
        finished = best(finished, width)
        scores[:, eos] = -np.inf
        # More labels only lower a score, so drop whatever already trails a full set of answers.
        survivors = np.argwhere(scores > floor(finished, width)).tolist()
        chosen = best({(i, label): scores[i, label] for i, label in survivors}, width)
        beam = [_Partial(beam[i].ctc.extend(v), decoder_scores[i, v]) for i, v in chosen]
        if not beam:
            break
        reading, newest = reading.of([i for i, _ in chosen]), [v for _, v in chosen]
    return hypotheses(finished, model.vocabulary)


def _score(
    logits: Tensor, beam: list[_Partial], ctc_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The decoder's score and the joint score of each text followed by each class: two (N, V)."""
    so_far = np.array([partial.decoder_log_prob for partial in beam])
    decoder = so_far[:, None] + logits.log_softmax(dim=-1).cpu().numpy()
    ctc = np.stack([partial.ctc.next_scores() for partial in beam])
    # A term of weight 0 is left out, because 0 * -inf is NaN.
    terms = [
        weight * term for weight, term in [(ctc_weight, ctc), (1 - ctc_weight, decoder)] if weight
    ]
    return decoder, np.sum(terms, axis=0)

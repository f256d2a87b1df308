"""Decoding many utterances, in batches where the model's search allows it."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..models.ctc import CTCRecogniser
from ..models.recogniser import Decoded, Recogniser
from ..models.transducer import Transducer
from ..searches.ctc import ctc_greedy_search
from ..searches.transducer import greedy_batch

SEARCH_FRAMES = 1 << 16
"""The most feature frames in a batch, with its padding. A search gains from a large one."""
ENCODER_FRAMES = 1 << 11
"""The same for the encoder, which gains from little padding and from staying in the cache."""


def decode_all(model: Recogniser, features: Sequence[Tensor]) -> list[Decoded]:
    """What `model.decode` says of each utterance."""
    order = sorted(range(len(features)), key=lambda i: len(features[i]))
    batches = _batches([features[i] for i in order], SEARCH_FRAMES)
    results = dict(zip(order, (result for batch in batches for result in _decode(model, batch))))
    return [results[i] for i in range(len(features))]


def _batches(features: list[Tensor], most_frames: int) -> Iterator[list[Tensor]]:
    """The features are in order of length."""
    batch: list[Tensor] = []
    for frames in features:
        if batch and (len(batch) + 1) * len(frames) > most_frames:
            yield batch
            batch = []
        batch.append(frames)
    if batch:
        yield batch


def _decode(model: Any, features: list[Tensor]) -> list[Decoded]:
    if hasattr(model, "decode_batch"):
        return model.decode_batch(features)
    if _inherits(model, Transducer, "decode", "encode"):
        with torch.inference_mode():
            paths = greedy_batch(model, _encode(model, features))
        return [Decoded.tidy(path.text, path.decode_steps) for path in paths]
    if _inherits(model, CTCRecogniser, "decode", "encode", "log_probs"):
        with torch.inference_mode():
            outputs = [model.output(frames) for frames in _encode(model, features)]
        texts = (ctc_greedy_search(logits, model.vocabulary).text for logits in outputs)
        return [Decoded.tidy(text) for text in texts]
    return [model.decode(frames) for frames in features]


def _inherits(model: Recogniser, recipe: type, *methods: str) -> bool:
    """A recipe that decodes in its own way must be left to do so."""
    own = (getattr(getattr(model, name, None), "__func__", None) for name in methods)
    return all(method is getattr(recipe, name) for method, name in zip(own, methods))


def _encode(model: Recogniser, features: list[Tensor]) -> list[Tensor]:
    """`model.encode` of each, which is itself called only to name a fault."""
    encoded, row = [], (model.feature_settings.coefficients,)
    for batch in _batches(features, ENCODER_FRAMES):
        fits = all(len(frames) and frames.shape[1:] == row for frames in batch)
        padded = pad_sequence(batch, batch_first=True) if fits else None
        if padded is None or not padded.sum().isfinite():
            encoded += [model.encode(frames) for frames in batch]
            continue
        lengths = torch.tensor([len(frames) for frames in batch], device=model.device)
        outputs, lengths = model.encoder(padded.to(model.encoder.mean), lengths)
        encoded += [frames[:T] for frames, T in zip(outputs, lengths.tolist())]
    return encoded

"""The searches, each beside its peers. Their texts are compared before anything is timed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from .. import ctc_loss, decoding, speech
from ..speech.measuring.batches import decode_all
from .decoding_peers import CTC_PEERS, transformers_loop
from .measure import median_seconds
from .work import OURS

WAV2VEC2, PARAKEET = "facebook/wav2vec2-base-960h", "nvidia/parakeet-tdt-0.6b-v3"
WIDTHS = 8, 16, 32


class Race(NamedTuple):
    title: str
    entrants: dict[str, Callable[[], object]]  # ours first
    notes: Sequence[str] = ()  # how the results compare, and who is left out


class Unavailable(Exception):
    """A row needs something that is not on this machine."""


def _downloaded(name: str) -> Any:
    """A benchmark downloads nothing."""
    if not find_spec("transformers"):
        raise Unavailable("it needs the `pretrained` extra")
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(name, "model.safetensors"), str):
        raise Unavailable(f'it needs a download; first run speech.pretrained("{name}")')
    return speech.pretrained(name)


def ctc_race(title: str, log_probs: Tensor, blank: int, width: int) -> Race:
    """A peer's text is judged by its exact log-probability, beside that of ours."""

    def ours() -> Sequence[int]:
        found = decoding.ctc_beam(log_probs[None], [len(log_probs)], blank=blank, width=width)
        return found[0][0].labels

    def exact(labels: Sequence[int]) -> float:
        targets = torch.tensor([labels], dtype=torch.int64)
        batch = log_probs[None].double(), targets, [len(log_probs)], [len(labels)]
        return -float(ctc_loss(*batch, blank=blank, reduction="sum", backend="wavefront"))

    entrants: dict[str, Callable[[], object]] = {OURS: ours}
    notes, labels = [], tuple(ours())
    for name, prepare in CTC_PEERS.items():
        if (search := prepare(log_probs, blank, width)) is None:
            notes.append(f"{name} is left out: it is not installed")
            continue
        entrants[name], theirs = search.run, tuple(search.labels(search.run()))
        if theirs == labels:
            notes.append(f"{name} gives the same text")
        else:
            notes.append(f"{name}'s text has log P = {exact(theirs):.2f}, ours {exact(labels):.2f}")
    return Race(f"{title}, width {width}", entrants, notes)


def ctc_on_speech() -> Iterator[Race]:
    model, task = _downloaded(WAV2VEC2), speech.Sentences()
    samples = torch.cat([task.clip(utterance).samples for utterance in task.librivox])
    log_probs = model.log_probs(model.feature_settings.features(samples))
    title = f"CTC beam, {len(log_probs) * model.frame_seconds:.0f} s of wav2vec2"
    return (ctc_race(title, log_probs, model.vocabulary.blank, width) for width in WIDTHS)


def ctc_on_pieces() -> Iterator[Race]:
    """Made-up logits of Parakeet's size: a likely class and a rival in each frame."""
    T, V, generator = 89, 8193, torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(T, V, generator=generator)
    likely, rival = torch.randint(V, (2, T), generator=generator)
    likely[torch.rand(T, generator=generator) < 0.6] = V - 1
    logits[range(T), likely] += 18
    logits[range(T), rival] += 14
    log_probs = logits.log_softmax(1)
    return (ctc_race(f"CTC beam, T={T} V={V}", log_probs, V - 1, width) for width in WIDTHS[::2])


def _compared(title: str, entrants: dict[str, Callable[[], Sequence[str]]]) -> Race:
    ours, notes = entrants[OURS](), []
    for name in list(entrants)[1:]:
        same = sum(a.split() == b.split() for a, b in zip(ours, entrants[name](), strict=True))
        notes.append(f"{name} gives the same text for {same} of {len(ours)}")
    return Race(title, dict(entrants), notes)


def greedy_on_digits() -> Iterator[Race]:
    """From features to texts, so with the encoder."""
    features = [utterance.features for utterance in speech.DigitStrings().held_out]

    def texts(model: speech.Recogniser, batched: bool) -> list[str]:
        results = decode_all(model, features) if batched else map(model.decode, features)
        return [result.text for result in results]

    for name in ("rnnt", "multiblank", "tdt"):
        run = partial(texts, speech.pretrained(name))
        entrants = {OURS: partial(run, True), "one at a time": partial(run, False)}
        yield _compared(f"greedy, {name}, {len(features)} strings", dict(entrants))


def greedy_on_parakeet() -> Iterator[Race]:
    model, task = _downloaded(PARAKEET), speech.Sentences()
    clips = [task.clip(utterance).samples for utterance in task.held_out[:16]]
    yield parakeet_race(model, [model.feature_settings.features(clip) for clip in clips])


def parakeet_race(model: Any, features: list[Tensor]) -> Race:
    """Both start from the big encoder's output."""
    entrants: dict[str, Callable[[], Sequence[str]]] = {
        OURS: lambda: [result.text for result in model.decode_batch(features)],
        "transformers": partial(transformers_loop, model, features),
    }
    return _compared(f"greedy, Parakeet, {len(features)} clips", entrants)


def joint_on_digits() -> Iterator[Race]:
    model = cast(speech.JointRecogniser, speech.pretrained("ctc-ce"))
    joined = torch.cat([utterance.features for utterance in speech.DigitStrings().held_out])
    for seconds in (12, 119):
        features = joined[: round(seconds / model.feature_settings.frame_seconds)]
        yield Race(
            f"joint search, {seconds} s", {OURS: partial(speech.joint_search, model, features)}
        )


ROWS: dict[str, Callable[[], Iterator[Race]]] = {
    "ctc": ctc_on_speech,
    "ctc-pieces": ctc_on_pieces,
    "greedy": greedy_on_digits,
    "parakeet": greedy_on_parakeet,
    "joint": joint_on_digits,
}


def time_race(race: Race, seconds: float) -> dict[str, Any]:
    times = median_seconds(race.entrants, torch.device("cpu"), seconds)
    milliseconds = {name: 1e3 * time for name, time in times.items()}
    return {"search": race.title, "milliseconds": milliseconds, "notes": list(race.notes)}


def decoding_rows(names: Sequence[str], seconds: float) -> Iterator[dict[str, Any]]:
    """The rows of these names, on the CPU. One that cannot run has no times, and says why."""
    for name in names:
        try:
            yield from (time_race(race, seconds) for race in ROWS[name]())
        except Unavailable as why:
            yield {"search": name, "milliseconds": {}, "notes": [f"{name} is left out: {why}"]}

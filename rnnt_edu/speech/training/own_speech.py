"""A task made of the reader's own recordings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ..corpora.audio import read_features
from ..corpora.corpus import Utterance
from ..corpora.features import FeatureSettings, FrontEnd
from ..corpora.holding_out import hold_out, note_overlaps
from ..corpora.manifest import BadLines, Entry, Line, read_manifest
from ..corpora.perturb import MFCC_NOISE, perturb
from ..corpora.pieces import learn_pieces
from ..corpora.projection import NOISE, ProjectedFeatures, fit_projection
from ..corpora.vocabulary import Vocabulary
from ..models.recogniser import ModelSettings, Recogniser
from ..models.sizes import check_fits
from ..recipes import find_recipe, settings_for
from .encoding import CachedEncoder, CacheError, find_encoder
from .processes import agreed, rank_and_count
from .sentences import planned_settings

MAX_HOURS = 100  # the features stay in memory
STEPS_PER_UTTERANCE = 3  # with batches of 16, each utterance is heard about 48 times
MOST_DEFAULT_STEPS = 20_000
PROJECTION_SECONDS = 1800  # about the most audio to which an encoder's projection is fitted
# Finer than the digits': free speech has more sounds, and more characters in a second.
MFCCS = FeatureSettings(sample_rate=16000, window=512, hop=320, mel_filters=80, coefficients=26)


class ManifestTask:
    """The speech in a manifest, with every line checked for the recipe named `loss`.

    A tenth of the recordings are held out, unless `held_out` names a second manifest. The features
    are MFCCs, or come from the pretrained model that `encoder` names. The labels are characters,
    or `tokens` word pieces learned from the training text.
    """

    feature_settings: FrontEnd = MFCCS
    piece_values = 2**22

    def __init__(
        self,
        manifest: str | Path,
        *,
        held_out: str | Path | None = None,
        loss: str = "rnnt",
        settings: ModelSettings | None = None,
        encoder: str | Path | None = None,
        tokens: int | None = None,
        progress: bool = False,
    ) -> None:
        recipe, bad = find_recipe(loss), BadLines()
        training = read_manifest(Path(manifest), bad)
        testing = [] if held_out is None else read_manifest(Path(held_out), bad)
        entries = training + testing
        _check_totals(entries, bad)
        if testing:
            note_overlaps(training, testing, bad)
        elif not bad.causes:
            training, testing = hold_out(training)
        self.vocabulary = Vocabulary.from_texts(entry.text for entry in entries)
        if tokens is not None:
            self.vocabulary = learn_pieces(self.vocabulary, [e.text for e in training], tokens)
        front_end, self._noise = self.feature_settings, MFCC_NOISE
        try:
            if encoder is not None:
                bad.raise_any()  # now, since encoding can take hours
                source, self._noise = find_encoder(encoder), NOISE
                front_end = _fit(CachedEncoder(**asdict(source)), training, bad, progress)
                self.feature_settings = replace(front_end, encoder=source)
            with torch.device("meta"):  # a model with no weights can still say what fits it
                model = recipe(self.vocabulary, settings=settings, feature_settings=front_end)
            utterances = _load(entries, model, bad, progress)
        except CacheError as error:
            raise OSError(str(error)) from error
        bad.raise_any()
        self.audio_files = {entry.segment.path for entry in entries}
        self.training = [utterances[entry.line] for entry in training]
        self.held_out: Sequence[Utterance] = [utterances[entry.line] for entry in testing]
        steps = min(STEPS_PER_UTTERANCE * len(training), MOST_DEFAULT_STEPS)
        self.default_steps = max(steps, recipe.default_steps)
        self._spread = _spread([utterance.features for utterance in self.training])

    def plan(self, loss: str) -> tuple[int, ModelSettings]:
        """The steps and settings for `train`. An encoder's features get the sentence task's."""
        projected = isinstance(self.feature_settings, ProjectedFeatures)
        return self.default_steps, planned_settings(loss) if projected else settings_for(loss)

    def sample(self, count: int, rng: np.random.Generator) -> list[Utterance]:
        """Draw `count` training utterances, each with random changes."""
        chosen = [self.training[i] for i in rng.integers(len(self.training), size=count)]
        changed = [
            perturb(u.features.numpy(), self._spread, rng, noise=self._noise) for u in chosen
        ]
        return [Utterance(torch.from_numpy(new), u.text) for new, u in zip(changed, chosen)]


def _check_totals(entries: Sequence[Entry], bad: BadLines) -> None:
    """Refuse, before any audio is decoded, what no decoding could put right."""
    if (hours := _seconds(entries) / 3600) > MAX_HOURS:
        raise ValueError(f"the audio lasts {hours:.1f} hours; the limit is {MAX_HOURS}")
    if not any(entry.text for entry in entries):
        bad.raise_any()
        raise ValueError("every text is empty, so there is nothing to learn")


def _fit(
    encoder: CachedEncoder, training: Sequence[Entry], bad: BadLines, progress: bool
) -> ProjectedFeatures:
    def frames() -> Iterator[Tensor]:
        every = max(round(_seconds(training) / PROJECTION_SECONDS), 1)
        for line, segment, _ in _in_turn(training[::every], "Fitting", progress):
            with bad.noting(line):
                yield read_features(segment, encoder)
        bad.raise_any()

    _ = encoder.network  # so that a failure to load it is not put down to every line
    return replace(agreed(fit_projection(encoder, frames())), encoder=encoder)


def _load(
    entries: Sequence[Entry], model: Recogniser, bad: BadLines, progress: bool
) -> dict[Line, Utterance]:
    front_end, utterances = model.feature_settings, {}
    # All features share one block. As separate tensors, they would be scattered among the larger
    # ones that make them, and the gaps would hold as much memory again.
    room = int(_seconds(entries) / front_end.frame_seconds) + 3 * len(entries)
    free = torch.empty(room, front_end.coefficients)
    for line, segment, text in _in_turn(entries, "Reading", progress):
        with bad.noting(line):
            features = read_features(segment, front_end)
            kept, free = free[: len(features)].copy_(features), free[len(features) :]
            utterances[line] = Utterance(kept, text)
            check_fits(model, utterances[line])
    return utterances


def _in_turn(entries: Sequence[Entry], doing: str, progress: bool) -> Iterable[Entry]:
    """Processes start at different places, so that each finds in the cache what another encoded."""
    rank, processes = rank_and_count()
    first = rank * len(entries) // processes
    turn = [*entries[first:], *entries[:first]]
    return tqdm(turn, doing, unit="line", delay=2, disable=not progress)


def _seconds(entries: Sequence[Entry]) -> float:
    return sum(entry.segment.seconds for entry in entries)


def _spread(utterances: Sequence[Tensor]) -> np.ndarray:
    """Each coefficient's standard deviation, without a second copy of all the frames."""
    count = sum(map(len, utterances))
    mean = sum(frames.numpy().sum(axis=0, dtype=np.float64) for frames in utterances) / count
    squares = sum(np.square(frames.numpy() - mean).sum(axis=0) for frames in utterances)
    return np.sqrt(squares / count).astype(np.float32)

"""A task made of the reader's own recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from ..corpora.audio import read_features
from ..corpora.corpus import Utterance
from ..corpora.features import FeatureSettings
from ..corpora.holding_out import hold_out, note_overlaps
from ..corpora.manifest import BadLines, Entry, Line, read_manifest
from ..corpora.perturb import perturb
from ..corpora.vocabulary import Vocabulary
from ..models.recogniser import ModelSettings, Recogniser
from ..models.sizes import check_fits
from ..recipes import find_recipe

MAX_HOURS = 100  # the features stay in memory
STEPS_PER_UTTERANCE = 3  # with batches of 16, each utterance is heard about 48 times
MOST_DEFAULT_STEPS = 20_000


class ManifestTask:
    """The speech in a manifest, with every line checked for the recipe named `loss`.

    A tenth of the recordings are held out, unless `held_out` names a second manifest.
    """

    # Finer than the digits': free speech has more sounds, and more characters in a second.
    feature_settings = FeatureSettings(
        sample_rate=16000, window=512, hop=320, mel_filters=80, coefficients=26
    )
    piece_values = 2**22

    def __init__(
        self,
        manifest: str | Path,
        *,
        held_out: str | Path | None = None,
        loss: str = "rnnt",
        settings: ModelSettings | None = None,
        progress: bool = False,
    ) -> None:
        recipe, bad = find_recipe(loss), BadLines()
        training = read_manifest(Path(manifest), bad)
        testing = [] if held_out is None else read_manifest(Path(held_out), bad)
        entries = training + testing
        _check_totals(entries, bad)
        self.vocabulary = Vocabulary.from_texts(entry.text for entry in entries)
        with torch.device("meta"):  # a model with no weights can still say what fits it
            model = recipe(
                self.vocabulary, settings=settings, feature_settings=self.feature_settings
            )
        utterances = _load(entries, model, bad, progress=progress)
        if testing:
            note_overlaps(training, testing, bad)
        bad.raise_any()
        if not testing:
            training, testing = hold_out(training)
        self.audio_files = {entry.segment.path for entry in entries}
        self.training = [utterances[entry.line] for entry in training]
        self.held_out: Sequence[Utterance] = [utterances[entry.line] for entry in testing]
        steps = min(STEPS_PER_UTTERANCE * len(training), MOST_DEFAULT_STEPS)
        self.default_steps = max(steps, recipe.default_steps)
        self._spread = torch.cat([u.features for u in self.training]).std(dim=0).numpy()

    def sample(self, count: int, rng: np.random.Generator) -> list[Utterance]:
        """Draw `count` training utterances, each with random changes."""
        chosen = [self.training[i] for i in rng.integers(len(self.training), size=count)]
        return [
            Utterance(torch.from_numpy(perturb(features.numpy(), self._spread, rng)), text)
            for features, text, _ in chosen
        ]


def _check_totals(entries: Sequence[Entry], bad: BadLines) -> None:
    """Refuse, before any audio is decoded, what no decoding could put right."""
    if (hours := sum(entry.segment.seconds for entry in entries) / 3600) > MAX_HOURS:
        raise ValueError(f"the audio lasts {hours:.1f} hours; the limit is {MAX_HOURS}")
    if not any(entry.text for entry in entries):
        bad.raise_any()
        raise ValueError("every text is empty, so there is nothing to learn")


def _load(
    entries: Sequence[Entry], model: Recogniser, bad: BadLines, *, progress: bool
) -> dict[Line, Utterance]:
    utterances = {}
    for line, segment, text in tqdm(entries, "Reading", unit="line", delay=2, disable=not progress):
        with bad.noting(line):
            utterances[line] = Utterance(read_features(segment, model.feature_settings), text)
            check_fits(model, utterances[line])
    return utterances

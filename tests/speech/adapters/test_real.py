"""The published models, on the packaged recordings of digits."""

import os

import pytest
import torch

from rnnt_edu import speech
from rnnt_edu.speech.adapters.hub import weights_folder
from rnnt_edu.speech.corpora.clips import CLIPS_FOLDER
from tests.speech.adapters.reference import Reference

OPT_IN = pytest.mark.skipif(
    not os.environ.get("RNNT_EDU_PARAKEET"), reason="set RNNT_EDU_PARAKEET=1 to download 2.5 GB"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["facebook/wav2vec2-base-960h", pytest.param("nvidia/parakeet-tdt-0.6b-v3", marks=OPT_IN)],
)
def test_a_real_model_agrees_with_transformers(name):
    try:
        model = speech.pretrained(name)
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    front_end = model.feature_settings
    reference = Reference.load(weights_folder(name, front_end.revision))
    said = "seven", "three", "nine"
    clips = [speech.read_audio(CLIPS_FOLDER / f"{word}.flac", 16000) for word in said]
    samples = torch.cat(clips)
    for audio in torch.zeros(8000), samples[2000:2800], samples:
        features = front_end.features(audio)
        text = model.decode(features).text
        assert text.split() == reference.transcribe(audio).split()

    alignment = speech.force_align(model, features, text)
    assert -alignment.log_likelihood == pytest.approx(reference.loss(samples, text), abs=1e-3)
    assert [word.text.strip(".,").lower() for word in alignment.words] == list(said)
    ends = torch.tensor([0, *map(len, clips)]).cumsum(0) / 16000
    for word, start, end in zip(alignment.words, ends, ends[1:]):
        assert start - 0.1 < word.first < end

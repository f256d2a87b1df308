import numpy as np
import pytest
import soundfile
import torch

from rnnt_edu.speech import FeatureSettings, load_clip, mfcc, read_features
from rnnt_edu.speech.corpora.audio import MAX_SECONDS, find_segment, read_samples
from rnnt_edu.speech.corpora.clips import CLIPS_FOLDER


def tone(hertz, rate):
    return np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


def test_a_file_at_the_models_rate_is_read_unchanged():
    features = read_features(CLIPS_FOLDER / "four.flac", FeatureSettings())
    torch.testing.assert_close(features, mfcc(load_clip(4).samples))


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [("a.wav", 44100, 2, "PCM_16"), ("a.flac", 48000, 6, "PCM_24"), ("a.WAV", 22050, 1, "FLOAT")],
)
def test_channels_are_averaged_and_high_tones_do_not_fold_down(
    tmp_path, name, rate, channels, subtype
):
    audio = np.zeros((rate, channels))
    audio[:, -1] = 0.4 * (tone(440, rate) + tone(7000, rate))
    soundfile.write(tmp_path / name, audio, rate, subtype)
    samples = read_samples(find_segment(tmp_path / name), 8000)
    expected = 0.4 * tone(440, 8000) / channels
    np.testing.assert_allclose(samples[200:-200], expected[200:-200], atol=1e-3)


def test_offset_and_duration_choose_the_samples():
    path, whole = CLIPS_FOLDER / "four.flac", load_clip(4).samples
    middle = read_samples(find_segment(path, offset=0.25, duration=0.125), 8000)
    torch.testing.assert_close(middle, whole[2000:3000])
    rounded_up = find_segment(path, offset=0.25, duration=len(whole) / 8000 - 0.24)
    assert rounded_up == find_segment(path, offset=0.25)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros(0), "the least is 0.05 s"),
        (np.zeros(4), "the least is 0.05 s"),
        (np.full(100, np.nan), "NaN"),
        (np.zeros(100 * MAX_SECONDS + 1), f"the limit is {MAX_SECONDS} s"),
    ],
)
def test_unusable_samples_are_refused(tmp_path, samples, message):
    soundfile.write(tmp_path / "a.wav", samples, 100, "FLOAT")
    with pytest.raises(ValueError, match=f"a.wav .*{message}"):
        read_features(tmp_path / "a.wav", FeatureSettings())

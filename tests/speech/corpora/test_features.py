import math

import pytest
import torch

from rnnt_edu.speech import (
    FeatureSettings,
    load_clip,
    mel_frequencies,
    mel_spectrogram,
    mfcc,
    reconstructed_spectrogram,
)


def test_frames_follow_the_settings():
    settings = FeatureSettings(sample_rate=16000, hop=160, mel_filters=40, coefficients=20)
    assert mfcc(torch.rand(8000)).shape == (41, 13)
    assert mfcc(torch.rand(8000), settings).shape == (51, 20)
    assert settings.frame_seconds == 0.01


@pytest.mark.parametrize("hertz", [300, 1000, 3000])
def test_a_tone_peaks_at_its_frequency_and_the_rest_is_floored(hertz):
    decibels = mel_spectrogram(torch.sin(2 * math.pi * hertz * torch.arange(8000) / 8000))
    assert mel_frequencies()[decibels[20].argmax()].item() == pytest.approx(hertz, rel=0.03)
    assert (decibels.max() - decibels.min()).item() == pytest.approx(80)


def test_volume_changes_only_coefficient_zero():
    samples = load_clip(7).samples
    change = mfcc(10 * samples) - mfcc(samples)
    expected = torch.zeros_like(change)
    expected[:, 0] = 20 * math.sqrt(128)
    torch.testing.assert_close(change, expected, atol=0.02, rtol=0)


def test_reconstruction_is_exact_when_no_coefficient_is_dropped():
    settings, samples = FeatureSettings(coefficients=128), load_clip(3).samples
    rebuilt = reconstructed_spectrogram(mfcc(samples, settings), settings)
    torch.testing.assert_close(rebuilt, mel_spectrogram(samples), atol=1e-3, rtol=0)


@pytest.mark.filterwarnings("ignore:At least one mel filterbank")
def test_agrees_with_torchaudio():
    torchaudio = pytest.importorskip("torchaudio")
    samples = load_clip(4, 2).samples
    expected = torchaudio.transforms.MFCC(sample_rate=8000, n_mfcc=13)(samples).T
    torch.testing.assert_close(mfcc(samples), expected, atol=5e-3, rtol=0)


def test_digital_silence_is_finite():
    assert mfcc(torch.zeros(1000)).isfinite().all()


@pytest.mark.parametrize("shape", [(0,), (200,), (2, 8000)])
def test_short_or_stereo_audio_is_refused(shape):
    with pytest.raises(ValueError, match="one channel of more than 200"):
        mfcc(torch.zeros(shape))


def test_integer_samples_are_refused():
    with pytest.raises(TypeError, match="int16"):
        mfcc(torch.zeros(8000, dtype=torch.int16))

import pytest
import torch

from rnnt_edu.speech import FeatureSettings, mel_spectrogram, mfcc
from rnnt_edu.speech.corpora import features


@pytest.mark.parametrize("window", [400, 401, 900])
@pytest.mark.parametrize("count", [3999, 4000, 4001, 4399])
@pytest.mark.parametrize("transform", [mfcc, mel_spectrogram])
def test_blocks_give_the_features_of_the_whole(monkeypatch, transform, window, count):
    """The clip is loudest at its end, and so quiet at its start that the floor matters."""
    noise = torch.randn(count, generator=torch.Generator().manual_seed(0))
    samples, settings = noise * torch.logspace(-6, 0, count), FeatureSettings(window=window)
    whole, lengths, stft = transform(samples, settings), [], torch.stft

    def measured(piece, *arguments, **options):
        lengths.append(len(piece))
        return stft(piece, *arguments, **options)

    monkeypatch.setattr(features, "BLOCK_FRAMES", 5)
    monkeypatch.setattr(torch, "stft", measured)
    torch.testing.assert_close(transform(samples, settings), whole, atol=1e-3, rtol=0)
    assert max(lengths) <= 3000

import pytest
import torch

from rnnt_edu.speech.corpora.projection import fit_projection


class Frames:
    """An encoder whose frames are the samples themselves, which it gives out in blocks."""

    coefficients = 40

    def __init__(self, block):
        self.block = block

    def blocks(self, samples):
        return iter(samples.view(-1, 40).split(self.block))


@pytest.fixture
def frames():
    generator = torch.Generator().manual_seed(0)
    return 3 + torch.randn(2000, 40, generator=generator) * torch.linspace(1, 5, 40)


def test_the_training_frames_come_out_white(frames):
    rows = fit_projection(Frames(1), frames.split(100)).project(frames)
    torch.testing.assert_close(rows.mean(0), torch.zeros(64), atol=0.01, rtol=0)
    torch.testing.assert_close(rows.T.cov(), torch.eye(64), atol=0.01, rtol=0)


@pytest.mark.parametrize("block", [1, 3, 4])
def test_pairs_straddle_blocks_of_any_size(frames, block):
    front_end = fit_projection(Frames(block), [frames])
    expected = front_end.project(frames[:11]).repeat_interleave(2, dim=0)
    torch.testing.assert_close(front_end.features(frames[:11].flatten()), expected)


@pytest.mark.parametrize("count", [1, 6])
def test_too_few_frames_still_give_finite_features(frames, count):
    assert fit_projection(Frames(1), [frames[:count]]).project(frames).isfinite().all()

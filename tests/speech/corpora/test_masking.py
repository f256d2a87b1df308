import torch

from rnnt_edu.speech import mask_frequency, mask_time, reconstructed_spectrogram


def test_a_time_mask_is_one_short_run_of_the_mean_inside_the_utterance():
    torch.manual_seed(0)
    features, mean = torch.randn(300, 40, 13), torch.randn(13)
    lengths = torch.tensor([40, 12, 1]).repeat(100)
    masked = mask_time(features, lengths, mean, masks=1, most=4)
    hidden = (masked != features).any(dim=2)
    assert (masked[hidden] == mean).all()
    assert not hidden[torch.arange(40) >= lengths[:, None]].any()
    assert (hidden.diff(dim=1).sum(dim=1) <= 2).all()
    widths = [set(column.tolist()) for column in hidden.sum(dim=1).view(100, 3).T]
    assert widths == [{0, 1, 2, 3, 4}, {0, 1, 2}, {0}]


def test_a_frequency_mask_is_a_dip_in_one_part_of_the_spectrum():
    torch.manual_seed(0)
    mean = torch.randn(13)
    louder = (mean + 10 * torch.eye(13)[0]).expand(100, 2, 13)  # at every frequency alike
    masked = mask_frequency(louder, mean, masks=1, most=24)
    kept = reconstructed_spectrogram(masked - mean) / reconstructed_spectrogram(louder - mean)
    torch.testing.assert_close(kept[:, 0], kept[:, 1])
    depth, place = (1 - kept[:, 0]).max(dim=1)
    far = (torch.arange(128) - place[:, None]).abs() > 32
    assert (kept[:, 0][far] - 1).abs().max() < 0.15
    assert depth.max() > 0.9
    assert place.max() - place.min() > 100


def test_what_equals_the_mean_has_nothing_to_hide():
    mean = torch.randn(13)
    features = mean.expand(4, 9, 13)
    assert torch.equal(mask_frequency(features, mean, masks=3, most=500), features)

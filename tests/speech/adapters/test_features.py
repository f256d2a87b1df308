import copy
import json
import pickle
from dataclasses import asdict, replace

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from rnnt_edu.speech.adapters import EncoderFeatures
from rnnt_edu.speech.adapters.loading import WAV2VEC2
from rnnt_edu.speech.adapters.windows import cut_at_pauses, plan_windows
from tests.speech.adapters.tiny import noise, save_wav2vec2


@torch.no_grad()
def theirs(folder, samples):
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    inputs = extractor(samples.numpy(), sampling_rate=16000, return_tensors="pt")
    if "parakeet" not in folder.name:
        return transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    auto = transformers.AutoModelForTDT if "tdt" in folder.name else transformers.AutoModelForCTC
    return auto.from_pretrained(folder).encoder(**inputs, output_hidden_states=True)


def check_equal_to_transformers(folder):
    samples = noise(1.03)
    output = theirs(folder, samples)
    for layer, states in [(None, output.last_hidden_state), (2, output.hidden_states[2])]:
        front_end = EncoderFeatures.find(folder, layer=layer)
        assert torch.equal(front_end.features(samples), states[0])
        assert states.shape[1] == pytest.approx(1.03 / front_end.frame_seconds, abs=1)
        assert len(front_end.features(samples[: front_end.least])) == 1


@pytest.mark.parametrize(
    "kind, changes",
    [
        *((kind, {}) for kind in WAV2VEC2),
        ("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
        ("wav2vec2", {"add_adapter": True, "num_adapter_layers": 1, "output_hidden_size": 8}),
        ("hubert", {"auto": transformers.AutoModel}),
    ],
)
def test_one_window_is_transformers_own_output(tmp_path, kind, changes):
    check_equal_to_transformers(save_wav2vec2(tmp_path, kind, **changes))


@pytest.mark.parametrize("kind", ["parakeet-ctc", "parakeet-tdt"])
def test_one_window_is_parakeets_own_output(folders, kind):
    check_equal_to_transformers(folders[kind])


def test_only_the_layers_that_are_needed_are_built(folders):
    front_end = EncoderFeatures.find(folders["wav2vec2"], layer=2)
    assert len(front_end.network.encoder.encoder.layers) == 2
    assert front_end.depth == 3


@pytest.mark.parametrize("layer", [0, 4, -1])
def test_a_layer_that_is_not_there_is_refused(folders, layer):
    with pytest.raises(ValueError, match="expected 1 to 3"):
        EncoderFeatures.find(folders["wav2vec2"], layer=layer)


def test_it_is_plain_data_and_copies_share_one_network(folders):
    front_end = EncoderFeatures.find(folders["wav2vec2"], layer=1)
    state, network = torch.get_rng_state(), front_end.network
    assert torch.equal(state, torch.get_rng_state())
    stored = EncoderFeatures(**json.loads(json.dumps(asdict(front_end))))
    assert stored.network is copy.deepcopy(front_end).network is network
    assert len(pickle.dumps(front_end)) < 1000


@given(st.integers(1, 2000), st.integers(1, 7), st.integers(4, 70), st.integers(0, 100))
def test_windows_keep_every_frame_once_and_with_context(count, hop, overlap, spare):
    most = 2 * overlap + spare
    loudness = torch.rand(count, generator=torch.Generator().manual_seed(count))
    kept = []
    for window in plan_windows(loudness, hop=hop, most=most, overlap=overlap):
        frames = range(count)[window.samples][::hop]  # each frame's first sample
        assert len(frames) <= most
        mine = frames[window.frames]
        if mine:
            assert mine[0] == 0 or frames.index(mine[0]) >= overlap // 4
            assert mine[-1] + hop >= count or frames[::-1].index(mine[-1]) >= overlap // 4
        kept += mine
    assert kept == list(range(0, count, hop))


def test_a_seam_falls_in_a_pause():
    samples = torch.ones(1500)
    samples[800:850] = 0
    first, _ = plan_windows(samples, hop=10, most=100, overlap=40)
    assert 80 < first.frames.stop < 85
    assert 800 < cut_at_pauses(samples, hop=10, most=100)[1].samples.start < 850


@given(st.integers(1, 3000), st.integers(1, 7), st.integers(8, 400))
def test_cuts_keep_every_sample_once_and_leave_no_scrap(count, hop, most):
    loudness = torch.rand(count, generator=torch.Generator().manual_seed(count))
    parts = [range(count)[w.samples] for w in cut_at_pauses(loudness, hop=hop, most=most)]
    assert [sample for part in parts for sample in part] == list(range(count))
    assert all(part.start % hop == 0 and len(part) <= most * hop for part in parts)
    assert len(parts) == 1 or min(map(len, parts)) >= most // 4 * hop


@pytest.mark.parametrize("kind", ["wav2vec2", "parakeet-tdt"])
@pytest.mark.parametrize("count", [32000, 32001, 32079, 32080, 33279, 33280, 33440, 99999])
def test_windows_give_as_many_frames_as_one_pass(folders, kind, count):
    whole = EncoderFeatures.find(folders[kind], layer=1)
    windowed = replace(whole, window_seconds=2, overlap_seconds=0.5)
    samples = noise(count / 16000)
    assert windowed.features(samples).shape == whole.features(samples).shape


def test_windows_stay_on_the_time_grid(tmp_path, capsys):
    """Without attention or any norm over time, a frame depends only on the samples near it."""
    folder = save_wav2vec2(tmp_path, feat_extract_norm="layer")
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    whole = EncoderFeatures.find(folder, layer=1)
    windowed = replace(whole, window_seconds=2, overlap_seconds=0.5)
    for front_end in whole, windowed:
        front_end.network.encoder.encoder.layers[0].attention.out_proj.weight.zero_()
    capsys.readouterr()
    expected = whole.features(noise(9.99))
    assert not capsys.readouterr().err
    torch.testing.assert_close(windowed.features(noise(9.99)), expected, atol=1e-3, rtol=0)
    assert "listening" in capsys.readouterr().err


@pytest.mark.parametrize(
    "samples, message",
    [
        (torch.zeros(399), "at least 400"),
        (torch.zeros(2, 8000), "one channel"),
        (torch.zeros(8000, dtype=torch.int16), "expected floats"),
        (torch.full((8000,), torch.nan), "NaN"),
    ],
)
def test_bad_samples_are_refused(folders, samples, message):
    with pytest.raises((ValueError, TypeError), match=message):
        EncoderFeatures.find(folders["wav2vec2"]).features(samples)

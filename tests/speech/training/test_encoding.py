"""Training on a pretrained encoder's features of a manifest."""

import errno
import os
import shutil

import pytest
import torch

from rnnt_edu import cli
from rnnt_edu.speech import ManifestTask, load_checkpoint, read_features
from rnnt_edu.speech.adapters.loading import Network

pytest.importorskip("transformers")
from tests.speech.adapters.tiny import save_wav2vec2  # noqa: E402


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_wav2vec2(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "cache")
    )
    return lambda: sorted(path for path in (tmp_path / "cache").rglob("*") if path.is_file())


@pytest.fixture
def heard(monkeypatch):
    """An entry for each recording that the encoder runs on."""
    calls, run = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda *given: calls.append(1) or run(*given))
    return calls


def test_the_checkpoint_hears_new_audio_as_training_did(manifest, encoder, tmp_path):
    path, out = manifest(), tmp_path / "model.pt"
    options = "--manifest", path, "--encoder", encoder, "--tokens", 20, "--steps", 2, "--out", out
    assert cli.main(["train", *map(str, options)]) == 0
    stored, model = torch.load(out, weights_only=True), load_checkpoint(out)
    assert (stored["version"], len(model.vocabulary)) == (2, 21)
    assert (stored["encoder"]["name"], len(stored["encoder"]["revision"])) == (str(encoder), 40)
    (utterance,) = ManifestTask(path, encoder=encoder).held_out
    fresh = read_features(tmp_path / f"audio/{utterance.text}.flac", model.feature_settings)
    assert (fresh - utterance.features).abs().mean() < 0.02


def test_only_what_has_changed_is_encoded_again(manifest, encoder, cache, heard, tmp_path):
    path = manifest()
    first = ManifestTask(path, encoder=encoder)
    assert len(heard) == len(cache()) == 10
    cache()[0].write_bytes(cache()[0].read_bytes()[:300])
    cache()[1].write_bytes(b"")
    again = ManifestTask(path, encoder=encoder)
    assert len(heard) == 12
    assert all(torch.equal(a.features, b.features) for a, b in zip(first.training, again.training))
    ManifestTask(
        manifest("one", {"audio_filepath": "audio/two.flac", "text": "", "offset": 0.1}),
        encoder=encoder,
    )
    assert len(heard) == 13
    changed = shutil.copytree(encoder, tmp_path / "changed")
    ManifestTask(manifest("one", "two"), encoder=save_wav2vec2(changed, layer_norm_eps=0.1))
    assert len(heard) == 15


def test_ctrl_c_keeps_what_is_done_and_no_half_file(manifest, encoder, cache, heard, monkeypatch):
    def interrupt(descriptor):
        if len(heard) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ManifestTask(manifest(), encoder=encoder)
    assert len(cache()) == 3
    ManifestTask(manifest(), encoder=encoder)
    assert len(heard) == 4 + 7


def test_a_full_disk_is_not_blamed_on_the_manifest(manifest, encoder, heard, monkeypatch):
    def fill(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(OSError, match="cannot keep features in .*No space"):
        ManifestTask(manifest(), encoder=encoder)
    assert len(heard) == 1

import errno
import os
import re
from fractions import Fraction

import pytest
import torch

from rnnt_edu.speech import (
    RECIPES,
    CheckpointError,
    FeatureSettings,
    ModelSettings,
    Transducer,
    Vocabulary,
    WordPieces,
    check_writable,
    evaluate,
    load_checkpoint,
    pretrained,
    save_checkpoint,
)
from rnnt_edu.speech.checkpoint import MODELS_FOLDER


@pytest.fixture
def saved(tiny, tmp_path):
    save_checkpoint(tiny(), tmp_path / "model.pt")
    return tmp_path / "model.pt"


def test_everything_survives_a_round_trip(tmp_path):
    model = Transducer(
        Vocabulary("é b"),
        settings=ModelSettings(encoder_width=8, dilations=(3,), context=1),
        feature_settings=FeatureSettings(sample_rate=16000, coefficients=20),
    )
    model.encoder.standardise_like(torch.rand(9, 20))
    save_checkpoint(model, tmp_path / "model.pt")
    loaded = load_checkpoint(tmp_path / "model.pt")
    for part in ("vocabulary", "settings", "feature_settings"):
        assert getattr(loaded, part) == getattr(model, part)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert [path.name for path in tmp_path.iterdir()] == ["model.pt"]


def test_the_packaged_model_pins_format_1(trained, task):
    path = MODELS_FOLDER / "rnnt.pt"
    contents = torch.load(path, weights_only=True)
    assert (contents["version"], contents["loss"]) == (1, "rnnt")
    assert path.stat().st_size < 400_000
    assert evaluate(trained, task.held_out).wer <= 0.02


def test_loading_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    pretrained("rnnt")
    assert torch.equal(torch.get_rng_state(), before)


def test_an_interrupted_save_keeps_the_old_file(tiny, saved, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match="cannot write .*model.pt: No space"):
        save_checkpoint(tiny(1), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("name", [".", "missing/model.pt", "model.pt/model.pt", "x" * 300])
def test_unwritable_places_are_found_in_advance(saved, name):
    with pytest.raises(OSError, match="cannot write"):
        check_writable(saved.parent / name)


@pytest.mark.parametrize("contents", [b"", b"some notes"])
def test_other_files_are_refused(saved, contents):
    saved.write_bytes(contents)
    with pytest.raises(CheckpointError, match="is not an rnnt_edu checkpoint"):
        load_checkpoint(saved)


@pytest.mark.parametrize("contents", [torch.zeros(3), {"weight": torch.zeros(3)}])
def test_other_torch_files_are_refused(saved, contents):
    torch.save(contents, saved)
    with pytest.raises(CheckpointError, match="is not an rnnt_edu checkpoint"):
        load_checkpoint(saved)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(CheckpointError, match="truncated"):
        load_checkpoint(saved)


def test_a_changed_weight_is_noticed(saved):
    bias = load_checkpoint(saved).joiner.output.bias.detach().numpy().tobytes()
    saved.write_bytes(saved.read_bytes().replace(bias, bytes(len(bias))))
    with pytest.raises(CheckpointError, match="damaged"):
        load_checkpoint(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3, newer than 2"),
        ({"version": "one"}, "no valid format version"),
        ({"loss": "unheard-of"}, "loss is 'unheard-of'"),
        ({"vocabulary": "abc"}, "size mismatch"),
        ({"settings": {"colour": 1}}, "colour"),
        # Restoring any Python object, even a harmless one, means calling its class.
        ({"note": Fraction(1, 3)}, "is not an rnnt_edu checkpoint"),
    ],
)
def test_unusable_contents_are_explained_in_one_line(saved, change, message):
    torch.save(torch.load(saved, weights_only=True) | change, saved)
    with pytest.raises(CheckpointError, match=re.escape(message)) as caught:
        load_checkpoint(saved)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", RECIPES)
def test_a_model_that_needs_nothing_new_is_saved_as_it_was_in_format_1(name, tmp_path):
    save_checkpoint(pretrained(name), tmp_path / "model.pt", dtype=torch.float16)
    old, new = (torch.load(path) for path in (MODELS_FOLDER / f"{name}.pt", tmp_path / "model.pt"))
    torch.testing.assert_close(new.pop("weights"), old.pop("weights"), atol=0, rtol=0)
    assert new.pop("settings").items() >= old.pop("settings").items()
    assert new == old
    assert new["version"] == 1


def test_word_pieces_need_format_2(tmp_path):
    save_checkpoint(Transducer(pieces := WordPieces(" ab", (" a", "ab"))), tmp_path / "model.pt")
    assert torch.load(tmp_path / "model.pt")["version"] == 2
    assert load_checkpoint(tmp_path / "model.pt").vocabulary == pieces


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"projection": torch.zeros(5, 64)}, "does not fit the encoder"),
        ({"mean": "zero"}, "usable model"),
        ({"encoder": {"name": "a/b"}}, "revision"),
        ({"pieces": ["a"]}, "must be distinct"),
    ],
)
def test_unusable_contents_of_format_2_are_explained(saved, change, message):
    torch.save(torch.load(MODELS_FOLDER / "sentences-ctc.pt") | change, saved)
    with pytest.raises(CheckpointError, match=message):
        load_checkpoint(saved)

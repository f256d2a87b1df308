"""What holds for every recipe, and for every packaged model."""

from functools import cache

import pytest
import torch

from rnnt_edu.speech import (
    PRETRAINED,
    RECIPES,
    ModelSettings,
    Utterance,
    Vocabulary,
    collate,
    evaluate,
    force_align,
    inspect_utterance,
    load_checkpoint,
    pretrained,
    save_checkpoint,
    settings_for,
)
from rnnt_edu.speech.checkpoint import MODELS_FOLDER

DIGIT_MODELS = [name for name in PRETRAINED if not name.startswith("sentences-")]


@pytest.fixture(scope="module")
def evaluated(task):
    return cache(lambda name: evaluate(pretrained(name), task.held_out))


@pytest.mark.parametrize("name", DIGIT_MODELS)
def test_packaged_models_are_small_and_accurate(name, evaluated):
    loss, settings = PRETRAINED[name]
    model = pretrained(name)
    assert (type(model), model.settings) == (RECIPES[loss], settings or settings_for(loss))
    assert (MODELS_FOLDER / f"{name}.pt").stat().st_size < 400_000
    assert evaluated(name).wer <= 0.03
    assert (evaluated(name).decode_steps is None) == (loss in ("ctc", "ctc-ce"))


def test_skipping_frames_saves_joiner_evaluations(evaluated):
    steps = {name: evaluated(name).decode_steps for name in DIGIT_MODELS}
    assert steps["multiblank"] <= 0.65 * steps["rnnt"]
    assert steps["tdt"] <= 0.5 * steps["rnnt"]
    assert steps["multiblank"] < steps["multiblank-sigma0"]


@pytest.mark.parametrize("name", DIGIT_MODELS)
def test_words_are_emitted_close_to_where_they_are_spoken(name, task):
    model, hop, close = pretrained(name), task.feature_settings.frame_seconds, []
    for features, text, words in task.held_out[:30]:
        seconds, first = force_align(model, features, text).label_seconds, 0
        assert len(seconds) == len(text)
        for word in words:
            close.append(word.start * hop - 0.1 <= seconds[first] <= word.end * hop + 0.1)
            first += len(word.text) + 1
    assert sum(close) >= 0.9 * len(close)


@pytest.mark.parametrize(
    ("loss", "changes", "term"),
    [
        ("ctc", {}, "loss"),
        ("ctc-ce", {}, "ctc"),
        ("multiblank", {"sigma": 0.0, "big_blank_durations": (3, 2)}, "loss"),
        ("tdt", {"sigma": 0.0, "durations": (2, 0, 1)}, "loss"),
    ],
)
def test_training_and_inspection_use_the_same_lattice(tiny, loss, changes, term):
    model = tiny(0, loss, **changes)
    shapes = [(1, "a"), (14, "abba"), (7, ""), (12, "ba")]
    strings = [Utterance(torch.randn(frames, 13), text) for frames, text in shapes]
    terms = model.loss(collate(strings, model.vocabulary))
    total = sum(inspect_utterance(model, u.features, u.text).log_likelihood for u in strings)
    assert terms[term].item() == pytest.approx(-total / 7, rel=1e-4)
    terms["loss"].backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


@pytest.mark.parametrize(
    ("loss", "changes"), [("ctc", {}), ("ctc-ce", {}), ("tdt", {"durations": (1, 2)})]
)
def test_too_few_frames_do_not_stop_training_but_cannot_be_aligned(tiny, loss, changes):
    model, hurried = tiny(0, loss, **changes), Utterance(torch.randn(4, 13), "aab")
    assert model.loss(collate([hurried], model.vocabulary))["loss"].isfinite()
    with pytest.raises(ValueError, match="no path"):
        force_align(model, hurried.features, hurried.text)


@pytest.mark.parametrize(
    ("loss", "changes"),
    [
        ("ctc", {}),
        ("ctc-ce", {"ctc_weight": 0.6, "decoder_width": 9, "heads": 3}),
        ("multiblank", {"big_blank_durations": (5, 3), "sigma": 0.2}),
        ("tdt", {"durations": (3, 1, 0), "sigma": 0.2}),
        ("pruned", {"width": 3, "lm_only_scale": 0.1}),
        ("bat", {"below": 2, "above": 3, "ctc_weight": 0.5}),
    ],
)
def test_settings_survive_a_checkpoint(tiny, tmp_path, loss, changes):
    model, features = tiny(0, loss, **changes), torch.randn(20, 13)
    save_checkpoint(model, tmp_path / "model.pt")
    loaded = load_checkpoint(tmp_path / "model.pt")
    assert loaded.settings == model.settings
    assert getattr(loaded, "moves", None) == getattr(model, "moves", None)
    assert loaded.decode(features) == model.decode(features)


@pytest.mark.parametrize(
    ("loss", "changes", "message"),
    [
        ("ctc", {"sigma": 0.1}, "no setting sigma"),
        ("ctc-ce", {"ctc_weight": 1.5}, "ctc_weight is 1.5"),
        ("multiblank", {"big_blank_durations": (1, 2)}, "each at least 2"),
        ("tdt", {"durations": (1, 1)}, "different numbers"),
        ("tdt", {"durations": (0, 2)}, "include 1"),
    ],
)
def test_bad_settings_are_refused(loss, changes, message):
    with pytest.raises(ValueError, match=message):
        settings_for(loss, **changes)


def test_another_recipes_settings_are_refused():
    with pytest.raises(TypeError, match="expected a TDTSettings"):
        RECIPES["tdt"](Vocabulary("ab"), settings=ModelSettings())


def test_an_unknown_packaged_model_is_refused():
    with pytest.raises(ValueError, match="expected one of.*multiblank-sigma0"):
        pretrained("hinge")


@pytest.mark.parametrize("loss", RECIPES)
def test_a_transcript_has_no_stray_spaces(loss, monkeypatch):
    model = pretrained(loss)
    monkeypatch.setattr(Vocabulary, "decode", lambda self, labels: " one  two ")
    assert model.decode(torch.zeros(4, 13)).text == "one two"


@pytest.mark.parametrize("loss", ["rnnt", "multiblank", "tdt"])
def test_the_fused_loss_trains_the_same_model(tiny, loss):
    strings = [Utterance(torch.randn(n, 13), text) for n, text in [(14, "abba"), (7, ""), (9, "b")]]
    results = []
    for model in (tiny(0, loss), tiny(0, loss, fused=True)):
        value = model.loss(collate(strings, model.vocabulary))["loss"]
        results.append([value, *torch.autograd.grad(value, [*model.parameters()])])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)

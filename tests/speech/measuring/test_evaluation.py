import pytest

from rnnt_edu.speech import Decoded, Utterance, error_rates, evaluate, evaluate_terms, pretrained
from rnnt_edu.speech.measuring import batches


@pytest.mark.parametrize(
    ("references", "hypotheses", "wer", "cer"),
    [
        (["one two"], ["one two"], 0, 0),
        (["one two"], ["one too"], 1 / 2, 1 / 7),
        (["one two"], [""], 1, 1),
        (["six"], ["six six six"], 2, 8 / 3),
        (["one", "two two two"], ["", "two two two"], 1 / 4, 3 / 14),  # pooled, not averaged
    ],
)
def test_error_rates(references, hypotheses, wer, cer):
    assert error_rates(references, hypotheses) == pytest.approx((wer, cer))


def test_unpaired_transcripts_are_refused():
    with pytest.raises(ValueError, match="2 references and 1 hypotheses"):
        error_rates(["one", "two"], ["one"])
    with pytest.raises(TypeError, match="not one string"):
        error_rates("one", "two")


def test_terms_do_not_depend_on_the_batch_size(trained, task):
    utterances = task.held_out[:5]
    whole, split = (evaluate_terms(trained, utterances, batch_size=size) for size in (5, 2))
    assert split == pytest.approx(whole, rel=1e-3)
    assert (whole["wer"], whole["cer"]) == evaluate(trained, utterances)[:2]


@pytest.mark.parametrize("name", ["rnnt", "multiblank", "tdt", "ctc", "ctc-ce"])
def test_batches_say_what_decode_says(task, monkeypatch, name):
    monkeypatch.setattr(batches, "SEARCH_FRAMES", 500)
    monkeypatch.setattr(batches, "ENCODER_FRAMES", 250)
    model, utterances = pretrained(name), task.held_out[:12]
    alone = [model.decode(utterance.features) for utterance in utterances]
    result = evaluate(model, utterances)
    assert result.hypotheses == tuple(one.text for one in alone)
    assert (result.decode_steps or 0) == sum(one.decode_steps or 0 for one in alone)


def test_a_models_own_decode_is_used(task):
    model = pretrained("rnnt")
    model.decode = lambda features: Decoded("mine")
    assert evaluate(model, task.held_out[:2]).hypotheses == ("mine", "mine")


def test_bad_features_in_a_batch_are_named(trained, task):
    good = task.held_out[0]
    for features, message in [(good.features / 0, "NaN"), (good.features[:, :5], "has shape")]:
        with pytest.raises(ValueError, match=message):
            evaluate(trained, [good, Utterance(features, "one")])

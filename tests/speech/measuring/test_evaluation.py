import pytest

from rnnt_edu.speech import error_rates, evaluate, evaluate_terms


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

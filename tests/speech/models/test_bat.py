import pytest
import torch

from rnnt_edu.speech import (
    Transducer,
    Utterance,
    collate,
    evaluate_terms,
    pretrained,
    settings_for,
    train,
)
from rnnt_edu.speech.models.bat import TERMS

NO_MASKS = {"time_masks": 0, "frequency_masks": 0}


def strings(lengths, frames=(60, 37, 45)):
    return [Utterance(torch.randn(n, 13), ("aab" * U)[:U]) for U, n in zip(lengths, frames)]


def assert_trainable(model, batch):
    terms = model.train().loss(batch)
    assert list(terms) == ["loss", *TERMS]
    assert all(term.isfinite() for term in terms.values())
    terms["loss"].backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)


@pytest.mark.parametrize("lengths", [[15, 9], [15, 0], [0, 0], [70, 1]])
def test_ragged_empty_and_hurried_targets_give_finite_terms(tiny, lengths):
    model = tiny(0, "bat", below=5, above=5)
    assert_trainable(model, collate(strings(lengths), model.vocabulary))


@pytest.mark.parametrize("frame", [0, 10, 18])
def test_a_jump_in_position_gives_finite_terms(tiny, frame):
    model = tiny(0, "bat", below=2, above=2)
    model.cif_weights.register_forward_hook(
        lambda _, __, weights: weights * (torch.arange(weights.shape[1]) == frame)
    )
    utterances = strings([15, 9])
    position = model.cif_alignment(*utterances[0][:2]).position
    assert position.tolist() == [0] * frame + [15] * (30 - frame)
    assert_trainable(model, collate(utterances, model.vocabulary))


def test_the_loss_is_the_weighted_sum_and_reaches_every_weight(tiny):
    weights = dict(zip(TERMS, [0.5, 2, 3, 0.25, 7]))
    model = tiny(0, "bat", **{f"{term}_weight": w for term, w in weights.items()})
    terms = model.loss(collate(strings([15, 9]), model.vocabulary))
    torch.testing.assert_close(terms["loss"], sum(w * terms[name] for name, w in weights.items()))
    terms["loss"].backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


def test_a_term_of_weight_0_is_reported_but_dropped(tiny):
    model = tiny(0, "bat", lm_weight=0.0)
    with torch.no_grad():
        model.lm_output.bias[1] = -torch.inf
    terms = model.loss(collate(strings([15, 9]), model.vocabulary))
    assert terms["lm"].isposinf()
    assert terms["loss"].isfinite()


def test_every_term_is_for_each_label_whatever_the_batch(tiny):
    model, utterances = tiny(0, "bat"), strings([15, 9, 0])
    together = model.loss(collate(utterances, model.vocabulary))
    alone = [model.loss(collate([u], model.vocabulary)) for u in utterances]
    for name, term in together.items():
        total = 15 * alone[0][name] + 9 * alone[1][name] + alone[2][name]
        torch.testing.assert_close(term, total / 24)


def test_wide_radii_give_the_full_loss_and_narrow_ones_more(tiny):
    wide, narrow = (tiny(0, "bat", below=r, above=r) for r in (8, 1))
    batch = collate(strings([15, 9]), wide.vocabulary)
    full = Transducer.loss(wide, batch)["loss"]
    torch.testing.assert_close(wide.loss(batch)["transducer"], full)
    assert narrow.loss(batch)["transducer"] > full + 0.01


def test_fastemit_changes_the_gradient_and_not_the_value(tiny):
    models = [tiny(0, "bat", fastemit_lambda=value) for value in (0.0, 0.5)]
    batch = collate(strings([15, 9]), models[0].vocabulary)
    losses = [model.loss(batch)["loss"] for model in models]
    torch.testing.assert_close(*losses)
    sum(losses).backward()
    assert not torch.allclose(*(model.joiner.output.bias.grad for model in models))


@pytest.mark.parametrize(
    ("changes", "random_terms"),
    [
        (NO_MASKS | {"ctc_dropout": 0.0}, set()),
        (NO_MASKS, {"ctc"}),
        ({"time_masks": 0, "ctc_dropout": 0.0}, {"transducer", "quantity", "cif", "ctc"}),
        ({"frequency_masks": 0, "ctc_dropout": 0.0}, {"transducer", "quantity", "cif", "ctc"}),
    ],
)
def test_masks_and_dropout_act_only_in_training(tiny, changes, random_terms):
    model = tiny(0, "bat", **changes)
    batch = collate(strings([15, 9]), model.vocabulary)
    evaluated = model.loss(batch)
    assert model.loss(batch) == evaluated
    trained = model.train().loss(batch)
    assert {name for name in TERMS if trained[name] != evaluated[name]} == random_terms


def test_training_and_evaluation_report_every_term(task):
    model, history = train(task, loss="bat", steps=2, batch_size=2, device="cpu", progress=False)
    assert list(history) == ["loss", *TERMS]
    assert model.encoder.mean.abs().sum() > 0
    utterances = task.held_out[:3]
    expected = model.loss(collate(utterances, model.vocabulary))
    report = evaluate_terms(model.train(), utterances)
    assert model.training
    assert list(report) == ["loss", *TERMS, "wer", "cer"]
    assert all(report[name] == pytest.approx(term.item()) for name, term in expected.items())


def test_the_packaged_models_weights_count_the_characters(task):
    model, miscounted = pretrained("bat"), 0
    for features, text, _ in task.held_out[:20]:
        free, scaled = model.cif_alignment(features), model.cif_alignment(features, text)
        torch.testing.assert_close(free.position, free.weights.cumsum(0))
        assert scaled.tokens == scaled.position[-1] == len(text)
        miscounted += abs(free.tokens - len(text))
    assert miscounted <= 0.05 * sum(len(u.text) for u in task.held_out[:20])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"below": -1}, "below is -1"),
        ({"below": 0, "above": 0}, "above is 0"),
        ({"ctc_weight": -1}, "ctc_weight is -1"),
        ({"time_masks": -1}, "time_masks is -1"),
        ({f"{term}_weight": 0 for term in TERMS}, "at least one above 0"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        settings_for("bat", **changes)

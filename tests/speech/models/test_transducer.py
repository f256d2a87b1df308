import pytest
import torch

from rnnt_edu.speech import Utterance, collate, inspect_utterance


def utterances():
    shapes = [(1, "a"), (6, "abba"), (7, ""), (12, "ba")]
    return [Utterance(torch.randn(frames, 13), text) for frames, text in shapes]


def test_logits_do_not_depend_on_the_rest_of_the_batch(tiny):
    model, strings = tiny(), utterances()
    model.encoder.standardise_like(3 + torch.randn(50, 13))
    logits, lengths = model(collate(strings, model.vocabulary))
    assert logits.shape == (4, 6, 5, 3)
    assert lengths.tolist() == [1, 3, 4, 6]
    for b, (features, text, _) in enumerate(strings):
        alone = model.lattice_logits(features, model.vocabulary.encode(text))
        torch.testing.assert_close(logits[b, : lengths[b], : len(text) + 1], alone)


def test_the_predictor_agrees_between_training_and_search(tiny):
    predictor, labels = tiny().predictor, [1, 2, 2, 1, 1]
    rows = predictor(torch.tensor([labels]))[0]
    torch.testing.assert_close(rows, predictor.after([labels[:u] for u in range(6)]))


def test_the_loss_is_the_negative_log_likelihood_for_each_label(tiny):
    model, strings = tiny(), utterances()
    loss = model.loss(collate(strings, model.vocabulary))["loss"]
    total = sum(inspect_utterance(model, u.features, u.text).log_likelihood for u in strings)
    assert loss.item() == pytest.approx(-total / 7, rel=1e-4)
    loss.backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


@pytest.mark.parametrize("shape", [(8000,), (0, 13), (13, 20), (1, 20, 13)])
def test_features_of_the_wrong_shape_are_refused(tiny, shape):
    with pytest.raises(ValueError, match=r"expected \(frames, 13\)"):
        tiny().decode(torch.zeros(shape))


def test_nan_features_are_refused(tiny):
    with pytest.raises(ValueError, match="NaN"):
        tiny().decode(torch.full((5, 13), torch.nan))

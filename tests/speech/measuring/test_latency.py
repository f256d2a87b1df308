import math

import pytest
import torch

from rnnt_edu import rnnt_loss
from rnnt_edu.speech import (
    Utterance,
    Word,
    collate,
    emission_delay,
    greedy_search,
    load_checkpoint,
    save_checkpoint,
    settings_for,
)
from rnnt_edu.speech.checkpoint import MODELS_FOLDER


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("t", [0, 3, 9])
def test_only_a_causal_encoder_ignores_the_future(tiny, causal, t):
    model, features = tiny(causal=causal), torch.randn(21, 13, requires_grad=True)
    encoded = model.encode(features)
    assert len(encoded) == 11
    encoded[t, 0].backward()
    last_heard = features.grad.any(dim=1).nonzero().max()
    assert last_heard == 2 * t if causal else last_heard > 2 * t


def test_a_causal_encoder_never_revises_a_frame(tiny):
    model, features = tiny(causal=True), torch.randn(20, 13)
    for heard in range(1, 20):
        so_far = model.encode(features[:heard])
        torch.testing.assert_close(so_far, model.encode(features)[: (heard + 1) // 2])


@pytest.mark.parametrize("options", [{"fastemit_lambda": 0.5}, {"delay_penalty": 0.2}])
def test_the_latency_settings_reach_the_loss(tiny, options):
    model = tiny(**options)
    batch = collate([Utterance(torch.randn(15, 13), "abba")], model.vocabulary)
    logits, frames = model(batch)
    expected = rnnt_loss(logits, batch.targets, frames, [4], blank=0, **options) / 4
    loss, bias = model.loss(batch)["loss"], model.joiner.output.bias
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, bias) for x in (loss, expected)))


def test_the_latency_settings_survive_a_checkpoint(tiny, tmp_path):
    model, features = tiny(causal=True, fastemit_lambda=0.1, delay_penalty=0.2), torch.randn(9, 13)
    save_checkpoint(model, tmp_path / "model.pt")
    loaded = load_checkpoint(tmp_path / "model.pt")
    assert loaded.settings == model.settings
    assert torch.equal(loaded.encode(features), model.encode(features))


def test_a_checkpoint_without_the_latency_settings_gets_the_defaults(tmp_path):
    contents = torch.load(MODELS_FOLDER / "rnnt.pt", weights_only=True)
    for name in ("causal", "fastemit_lambda", "delay_penalty"):
        contents["settings"].pop(name, None)
    torch.save(contents, tmp_path / "model.pt")
    assert load_checkpoint(tmp_path / "model.pt").settings == settings_for("rnnt")


@pytest.fixture
def three_words(trained, task):
    return next(
        u
        for u in task.held_out
        if len(u.words) == len(set(u.text.split())) == 3
        and trained.decode(u.features).text == u.text
    )


def test_delays_run_from_a_words_bounds_to_its_first_and_last_letters(trained, three_words):
    frames, word = greedy_search(trained, three_words.features).label_frames, three_words.words[2]
    result = emission_delay(trained, [three_words])
    first = 0.05 * frames[-len(word.text)] - 0.025 * word.start
    last = 0.05 * frames[-1] - 0.025 * word.end
    assert result.words[2] == (word.text, pytest.approx(first), pytest.approx(last))
    assert result.first == pytest.approx(sum(w.first for w in result.words) / 3)
    assert result.last == pytest.approx(sum(w.last for w in result.words) / 3)
    assert result.missed == 0


@pytest.mark.parametrize("before", [[], ["ten"], ["ten", "twelve"]])
def test_errors_do_not_shift_the_words_after_them(trained, three_words, before):
    words = *(Word(text, 0, 1) for text in before), *three_words.words[1:]
    other = Utterance(three_words.features, " ".join(word.text for word in words), words)
    result = emission_delay(trained, [other])
    assert result.words == emission_delay(trained, [three_words]).words[1:]
    assert result.missed == len(before)


def test_a_model_that_recognises_nothing_has_no_delay(tiny, three_words):
    result = emission_delay(tiny(), [three_words, Utterance(torch.randn(5, 13), "")])
    assert math.isnan(result.first)
    assert (result.words, result.missed) == ((), 3)


def test_an_utterance_without_word_bounds_is_refused(trained, three_words):
    with pytest.raises(ValueError, match=r"utterance 0 has bounds for \[\]"):
        emission_delay(trained, [three_words._replace(words=())])

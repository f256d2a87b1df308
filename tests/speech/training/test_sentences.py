"""The sentence task, and the models packaged with it."""

import json
from itertools import combinations

import numpy as np
import pytest
import torch

from rnnt_edu import cli
from rnnt_edu.speech import (
    RECIPES,
    Sentences,
    ctc_beam_search,
    error_rates,
    evaluate,
    pretrained,
    train,
)
from rnnt_edu.speech.checkpoint import MODELS_FOLDER
from rnnt_edu.speech.training.sentences import SENTENCES_FOLDER
from tests.test_imports import run_python

PARTS = "training", "development", "held_out", "librivox"


@pytest.fixture(scope="module")
def sentences():
    return Sentences()


def test_the_task_and_its_models_fit_in_12_megabytes():
    files = [*SENTENCES_FOLDER.iterdir(), *MODELS_FOLDER.glob("sentences-*")]
    assert sum(path.stat().st_size for path in files) <= 12_000_000


def test_no_text_is_in_two_parts(sentences):
    texts = [{utterance.text for utterance in getattr(sentences, part)} for part in PARTS]
    assert all(texts)
    assert all(a.isdisjoint(b) for a, b in combinations(texts, 2))


@pytest.mark.parametrize("part", PARTS)
def test_an_utterance_has_audio_as_long_as_its_features(sentences, part):
    for utterance in getattr(sentences, part)[::25]:
        samples, rate, text = sentences.clip(utterance)
        assert text == utterance.text
        assert samples.abs().max() > 0.05
        assert len(samples) / rate == pytest.approx(0.02 * len(utterance.features), abs=0.04)


def test_a_changed_utterance_has_no_audio(sentences):
    with pytest.raises(ValueError, match="no audio"):
        sentences.clip(sentences.sample(1, np.random.default_rng(0))[0])


@pytest.mark.parametrize("loss", RECIPES)
def test_every_recipe_learns_word_pieces(loss):
    run = train(Sentences(tokens=60), loss=loss, steps=60, batch_size=4, progress=False)
    assert sum(run.history["loss"][-3:]) < 0.9 * sum(run.history["loss"][:3])


@pytest.mark.parametrize(("loss", "most"), [("rnnt", 0.16), ("ctc", 0.2)])
def test_the_packaged_models_are_accurate_and_belong_to_the_task(sentences, loss, most):
    model = pretrained(f"sentences-{loss}")
    assert model.settings == sentences.plan(loss)[1]
    assert torch.equal(model.feature_settings.projection, sentences.feature_settings.projection)
    assert evaluate(model, sentences.held_out).wer <= most


def test_a_language_model_cuts_ctcs_errors_by_a_quarter(sentences):
    model, options = pretrained("sentences-ctc"), sentences.language_model()
    texts = [
        ctc_beam_search(model.log_probs(features), model.vocabulary, **options)[0].text
        for features, _, _ in sentences.held_out
    ]
    fused = error_rates([utterance.text for utterance in sentences.held_out], texts).wer
    assert fused <= 0.75 * evaluate(model, sentences.held_out).wer


def test_the_language_model_is_a_distribution_with_only_the_training_texts_phrases(sentences):
    ngram = sentences.language_model()["lm"].ngram
    heard = "\n".join(f"<s> {utterance.text} </s>" for utterance in sentences.training)
    assert all(" ".join(gram) in heard for gram in ngram.log_probs if len(gram) > 1)
    for history in [(), ("<s>",), ("please", "enter")]:
        scores = [ngram.step(history, word)[0] for word in (*ngram.words, "</s>", "<unk>")]
        assert np.exp(scores).sum() == pytest.approx(1)


def test_only_new_audio_needs_transformers():
    script = """
import pytest, torch
from rnnt_edu import cli, speech
assert cli.main("train --task sentences --loss ctc --tokens 50 --steps 1 --json".split()) == 0
model = speech.pretrained("sentences-rnnt")
assert model.decode(speech.Sentences().librivox[0].features).text
with pytest.raises(ModuleNotFoundError, match="hears new audio through .* `pretrained` extra"):
    model.feature_settings.features(torch.zeros(16000))
"""
    assert "librivox_wer" in json.loads(run_python(script, without="transformers huggingface_hub"))


@pytest.mark.slow
def test_a_packaged_model_understands_the_audio_itself(sentences):
    pytest.importorskip("transformers")
    model, utterance = pretrained("sentences-rnnt"), sentences.librivox[1]
    try:
        features = model.feature_settings.features(sentences.clip(utterance).samples)
    except OSError as error:
        pytest.skip(str(error))
    # The stored features are those of the audio before it was compressed.
    assert torch.cosine_similarity(features, utterance.features).mean() > 0.9
    assert model.decode(features).text.startswith("he was not")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--task sentences --manifest a.jsonl", "give one of them"),
        ("--task sentences --encoder a/b", "--encoder needs a --manifest"),
        ("--tokens 50", "--tokens needs"),
        ("--task sentences --tokens 5", "at least the 28 characters"),
    ],
)
def test_options_that_do_not_go_together_are_named(options, message, capsys):
    assert cli.main(["train", *options.split()]) == 1
    assert message in capsys.readouterr().err

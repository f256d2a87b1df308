import json
import shutil
from dataclasses import replace
from itertools import accumulate

import pytest
import torch
import transformers

from rnnt_edu import speech
from rnnt_edu.cli import main
from tests.speech.adapters.reference import Reference
from tests.speech.adapters.tiny import LETTERS, noise
from tests.speech.sound_files import encode

TEXTS = {"wav2vec2": "AB CC'A", "parakeet-ctc": "ab cab aa.", "parakeet-tdt": "ab cab aa."}


@pytest.fixture(scope="module", params=TEXTS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(folders, kind):
    return speech.pretrained(folders[kind])


@pytest.fixture(scope="module")
def features(model):
    return model.feature_settings.features(noise(2))


def test_greedy_search_gives_transformers_own_transcripts(model, folders, kind):
    reference, texts = Reference.load(folders[kind]), []
    for samples in *(noise(0.3 * n, seed=n) for n in range(1, 7)), noise(0.03), torch.zeros(8000):
        texts.append(model.decode(model.feature_settings.features(samples)).text)
        assert texts[-1].split() == reference.transcribe(samples).split()
    assert len(set(texts)) > 4


def test_the_loss_is_transformers_own(model, folders, kind, features):
    text = TEXTS[kind]
    expected = Reference.load(folders[kind]).loss(noise(2), text)
    assert -speech.inspect_utterance(model, features, text).log_likelihood == pytest.approx(
        expected, rel=1e-5
    )
    terms = model.loss(speech.collate([speech.Utterance(features, text)], model.vocabulary))
    assert terms["loss"] * len(model.vocabulary.encode(text)) == pytest.approx(expected, rel=1e-5)


def test_a_feature_frame_is_a_lattice_frame(model, features):
    assert len(model.encode(features)) * model.stride == len(features)
    assert model.frame_seconds * len(features) == pytest.approx(2, abs=0.03)


def test_evaluation_does_not_depend_on_the_batch(model, features):
    utterances = [speech.Utterance(features[:n], "a") for n in (25, 1, 7, 12)]
    alone = tuple(model.decode(utterance.features).text for utterance in utterances)
    assert speech.evaluate(model, utterances).hypotheses == alone


def test_the_searches_score_the_models_own_lattice(model, kind, features):
    features = features[:4]
    if kind == "parakeet-tdt":
        greedy = speech.greedy_search(model, features)
        beam = speech.beam_search(model, features, width=200)[0]
    else:
        greedy = speech.ctc_greedy_search(model.log_probs(features), model.vocabulary)
        beam = speech.ctc_beam_search(model.log_probs(features), model.vocabulary, width=200)[0]
    assert greedy.log_prob <= model.inspect(features, greedy.labels).best_path().log_prob + 1e-4
    exact = model.inspect(features, beam.labels).log_likelihood
    assert beam.log_prob == pytest.approx(exact, abs=1e-2)


def test_parakeets_predictor_steps_as_it_reads(folders):
    model = speech.pretrained(folders["parakeet-tdt"])
    (step, _), state, rows = model.search_parts(), None, []
    labels = torch.tensor([[3, 4, 9], [7, 7, 2]])
    for column in torch.full((2,), model.vocabulary.blank), *labels.T:
        predicted, state = step(column, state)
        rows.append(predicted)
    torch.testing.assert_close(torch.stack(rows, dim=1), model.predictor(labels))


def test_parakeet_starts_afresh_in_each_window_of_a_long_recording(folders):
    model, samples = speech.pretrained(folders["parakeet-tdt"]), noise(7.01)
    front_end = replace(model.feature_settings, window_seconds=2, overlap_seconds=1)
    features = front_end.features(samples)
    assert features.shape == model.feature_settings.features(samples).shape
    cuts = list(accumulate(front_end.hop * len(part) for part in model.utterances(features)))
    assert len(cuts) > 3
    texts = map(Reference.load(folders["parakeet-tdt"]).transcribe, samples.tensor_split(cuts[:-1]))
    expected = " ".join(" ".join(texts).split())
    assert [result.text for result in model.decode_batch([features] * 2)] == [expected] * 2


def test_words_are_aligned(model, kind, features):
    words = speech.force_align(model, features, TEXTS[kind]).words
    assert [word.text for word in words] == TEXTS[kind].split()
    times = [time for word in words for time in (word.first, word.last)]
    assert times == sorted(times) and 0 <= times[0] < times[-1] < 2


def test_a_lattice_too_big_is_refused_before_it_is_built(folders):
    model = speech.pretrained(folders["parakeet-tdt"])
    model.predictor = model.joiner = None
    features, text = torch.zeros(45000, 17), "ab " * 9000
    with pytest.raises(ValueError, match="the limit is 1,074 MB"):
        speech.inspect_utterance(model, features, text)
    with pytest.raises(ValueError, match="the limit is 1,074 MB"):
        model.loss(speech.collate([speech.Utterance(features, text)], model.vocabulary))


def test_the_vocabulary_spells_what_it_encodes(model, kind):
    vocabulary, text = model.vocabulary, TEXTS[kind]
    labels = vocabulary.encode(text)
    assert vocabulary.decode([vocabulary.blank, *labels]) == text
    assert "".join(vocabulary.spellings[label] for label in labels).strip() == text
    assert vocabulary.tokens[vocabulary.blank] == "∅"
    assert vocabulary.spellings[vocabulary.tokens.index("<unk>")] == ""
    assert {*vocabulary.labels} ^ {vocabulary.blank} == set(range(len(vocabulary)))
    assert vocabulary.encode("") == []


@pytest.mark.parametrize("text", ["ж", "7", "<unk>", "<pad>", "<blank>", "|", "▁"])
def test_what_a_model_cannot_write_is_refused(model, kind, text):
    with pytest.raises(ValueError, match="cannot write$"):
        model.vocabulary.encode(f"{TEXTS[kind]} {text}")


def test_a_digit_does_not_end_a_word(folders):
    vocabulary = speech.pretrained(folders["parakeet-tdt"]).vocabulary
    assert [vocabulary.tokens[v] for v in vocabulary.encode("22.")] == ["␣", "2", "2", "."]


def test_the_wrong_case_is_named(model, kind):
    with pytest.raises(ValueError, match="in upper case" if kind == "wav2vec2" else "in lower"):
        model.vocabulary.encode(TEXTS[kind].swapcase())


def test_the_blank_and_the_case_are_the_tokenizers(folders, tmp_path):
    folder = shutil.copytree(folders["wav2vec2"], tmp_path / "model")
    (folder / "vocab.json").write_text(json.dumps({v: i for i, v in enumerate(LETTERS[::-1])}))
    (folder / "tokenizer_config.json").unlink()
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", do_lower_case=True)
    tokenizer.save_pretrained(folder)
    model = speech.pretrained(folder)
    assert model.vocabulary.blank == len(LETTERS) - 1
    text = model.decode(model.feature_settings.features(noise(1))).text
    assert text.islower()
    assert text.split() == Reference.load(folder).transcribe(noise(1)).split()
    assert model.vocabulary.decode(model.vocabulary.encode("a cab")) == "a cab"


def test_changing_a_model_leaves_the_shared_encoder_alone(model, folders, kind, features):
    before = model.decode(features)
    for parameter in speech.pretrained(folders[kind]).train().double().parameters():
        parameter.zero_()
    again = speech.pretrained(folders[kind])
    assert torch.equal(again.feature_settings.features(noise(2)), features)
    assert again.decode(features) == before


def test_it_is_not_saved_as_a_checkpoint(model, tmp_path):
    with pytest.raises(speech.CheckpointError, match=r"speech\.pretrained\("):
        speech.save_checkpoint(model, tmp_path / "model.pt")
    assert not list(tmp_path.iterdir())


def test_the_commands_take_a_folder(model, folders, kind, tmp_path, capsys):
    audio = tmp_path / "noise.wav"
    audio.write_bytes(encode(noise(2), 16000, "wav", "pcm_f32le"))
    assert main(["transcribe", str(folders[kind]), str(audio), "--json"]) == 0
    features = speech.read_features(audio, model.feature_settings)
    assert json.loads(capsys.readouterr().out)["text"] == model.decode(features).text
    options = ["--text", TEXTS[kind], "--out", str(tmp_path), "--json"]
    assert main(["align", str(folders[kind]), str(audio), *options]) == 0
    assert len(json.loads(capsys.readouterr().out)["words"]) == len(TEXTS[kind].split())

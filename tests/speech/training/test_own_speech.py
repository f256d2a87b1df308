import shutil

import pytest
import torch

from rnnt_edu.speech import (
    DIGIT_NAMES,
    RECIPES,
    ManifestTask,
    Utterance,
    force_align,
    train,
)
from rnnt_edu.speech.models.sizes import check_fits, lattice_values, split_by_length
from rnnt_edu.speech.training import own_speech


def line(digit="one", **fields):
    return {"audio_filepath": f"audio/{digit}.flac", "text": digit} | fields


def texts(utterances):
    return [utterance.text for utterance in utterances]


def test_every_bad_line_is_named_with_its_cause(manifest, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    (tmp_path / "cut.flac").write_bytes((tmp_path / "audio/two.flac").read_bytes()[:3000])
    bad = [
        (line(audio_filepath="cut.flac"), "truncated"),
        ("{'text': 'one'}", "not JSON"),
        ("[1]", "expected one JSON object"),
        ({"audio": "audio/one.flac", "text": "one"}, "audio_filepath is missing"),
        (line(text=None), "text is null"),
        (line(text="\x1b[32mone"), "unprintable"),
        (line(audio_filepath="gone.wav"), "gone.wav does not exist"),
        (line(audio_filepath="audio"), "is not a file"),
        (line(audio_filepath="notes.wav"), "not readable audio"),
        (line(offset=-1), "offset is -1"),
        (line(duration="0,5"), 'duration is "0,5"'),
        (line(duration=float("nan")), "duration is NaN"),
        (line(duration=900), "reach 900 s"),
        (line(offset=9), "reach 9 s"),
        (line(duration=0.001), "the least is"),
        (line(text="one " * 20), "too long for ctc"),
    ]
    path = manifest("one", "", *(source for source, _ in bad), "two")
    with pytest.raises(ValueError, match=f"{len(bad)} bad manifest lines") as caught:
        ManifestTask(path, loss="ctc")
    details = str(caught.value).splitlines()[1:]
    for number, (detail, (_, cause)) in enumerate(zip(details, bad, strict=True), start=3):
        assert detail.startswith(f"{path}:{number}: ")
        assert cause in detail


@pytest.mark.parametrize(
    ("lines", "message"),
    [([""], "is empty"), (["one", "one"], "only one recording"), ([line(text=" ")], "every text")],
)
def test_a_manifest_with_too_little_is_refused(manifest, lines, message):
    with pytest.raises(ValueError, match=message):
        ManifestTask(manifest(*lines))


def test_too_much_audio_is_refused_before_any_is_decoded(manifest, monkeypatch):
    monkeypatch.setattr(own_speech, "MAX_HOURS", 0.001)
    monkeypatch.delattr(own_speech, "read_features")
    with pytest.raises(ValueError, match="hours; the limit is"):
        ManifestTask(manifest())


def test_text_is_utf_8_with_one_spelling_for_each_letter(manifest):
    path = manifest(line(text=" Cafe\u0301\u2028 $5 "), line("two", text="Café $5", duration=0))
    text = path.read_text(encoding="utf-8")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    task = ManifestTask(path)
    assert texts(task.training) == texts(task.held_out) == ["Café $5"]
    assert task.vocabulary.characters == " $5Café"
    path.write_text(text, encoding="cp1252", errors="ignore")
    with pytest.raises(ValueError, match="train.jsonl:2: not UTF-8"):
        ManifestTask(path)


def test_a_recording_is_held_out_with_its_segments_and_copies_in_any_order(manifest, tmp_path):
    shutil.copytree(tmp_path / "audio", tmp_path / "copy")
    lines = [line(name, duration=0.3) for name in DIGIT_NAMES]
    lines += [line(name, offset=0.3) for name in DIGIT_NAMES]
    lines += [line(name, audio_filepath=f"copy/{name}.flac") for name in DIGIT_NAMES]
    task, backwards = (ManifestTask(manifest(*order)) for order in (lines, lines[::-1]))
    assert (len(task.training), len(task.held_out)) == (27, 3)
    assert not set(texts(task.training)) & set(texts(task.held_out))
    assert texts(task.held_out) == texts(backwards.held_out)


def test_a_second_manifest_may_share_a_file_but_no_samples(manifest):
    training = manifest(line(duration=0.3), "two")
    task = ManifestTask(training, held_out=manifest(line(offset=0.3), "six", name="test.jsonl"))
    assert (texts(task.training), texts(task.held_out)) == (["one", "two"], ["one", "six"])
    with pytest.raises(ValueError, match=r"test.jsonl:2: .* also trained on, at .*train.jsonl:1"):
        ManifestTask(training, held_out=manifest("six", line(offset=0.2), name="test.jsonl"))


@pytest.mark.parametrize(("loss", "changes"), [("ctc", {}), ("tdt", {"durations": (1, 2)})])
@pytest.mark.parametrize("text", ["a", "abab", "aabbb"])
def test_a_text_is_refused_exactly_when_its_lattice_has_no_path(tiny, loss, changes, text):
    model = tiny(0, loss, **changes)
    features = torch.randn(2 * model.frames_needed(text), 13)
    check_fits(model, Utterance(features[1:], text))
    assert force_align(model, features[1:], text).log_prob > -torch.inf
    with pytest.raises(ValueError, match="too long"):
        check_fits(model, Utterance(features[2:], text))
    if len(features) > 2:
        with pytest.raises(ValueError, match="no path"):
            force_align(model, features[2:], text)


def test_a_lattice_too_big_for_memory_is_refused(tiny):
    with pytest.raises(ValueError, match="cut the utterance"):
        check_fits(tiny(), Utterance(torch.zeros(6000, 13), "ab" * 10_000))


def test_long_utterances_are_not_padded_together_with_short_ones(tiny):
    model = tiny()
    batch = [Utterance(torch.zeros(4 * U, 13), "a" * U) for U in (2, 90, 3, 20, 1, 21)]
    pieces = split_by_length(model, batch, lattice_values(model, [batch[-1]] * 2))
    assert [[len(text) for text in texts(p)] for p in pieces] == [[1, 2, 3], [20, 21], [90]]


@pytest.mark.parametrize("loss", RECIPES)
def test_every_recipe_learns_from_a_manifest(manifest, loss):
    task = ManifestTask(manifest(*DIGIT_NAMES, line(text="", duration=0.05)), loss=loss)
    losses = train(task, loss=loss, steps=20, batch_size=8, progress=False).history["loss"]
    assert sum(losses[-3:]) < 0.8 * sum(losses[:3])

"""`train --manifest`, `transcribe` and `align`."""

import json
import shutil
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

from rnnt_edu import cli, speech
from tests.speech.conftest import manifest, trained
from tests.speech.sound_files import encode, spoken

__all__ = ["manifest", "trained"]  # fixtures


def run(capsys, *arguments):
    status = cli.main([str(argument) for argument in arguments])
    out, err = capsys.readouterr()
    return status, out.splitlines(), err.splitlines()


@pytest.fixture(autouse=True)
def folder(manifest, tmp_path, monkeypatch):
    """Work beside the folder `audio`."""
    monkeypatch.chdir(tmp_path)


def test_a_model_trained_on_a_manifest_transcribes_and_aligns(manifest, capsys):
    text = r"$\oops^$"  # not a formula that matplotlib could parse
    manifest("one", {"audio_filepath": "audio/two.flac", "text": text})
    manifest("six", name="test.jsonl")
    options = "--manifest train.jsonl --held-out test.jsonl --loss ctc --steps 2 --json --out m.pt"
    status, (report,), _ = run(capsys, "train", *options.split())
    assert status == 0
    _, (heard,), _ = run(capsys, "transcribe", "m.pt", "audio/six.flac", "--json")
    assert json.loads(report)["cer"] == speech.error_rates(["six"], [json.loads(heard)["text"]]).cer
    shutil.copy("audio/two.flac", "$^$.flac")
    status, (_, word), _ = run(capsys, "align", "m.pt", "$^$.flac", "--text", text)
    assert (status, word.split()[2]) == (0, text)
    assert matplotlib.image.imread("$^$.png").std() > 0


@pytest.mark.parametrize("out", ["train.jsonl", "audio/../audio/one.flac"])
def test_a_checkpoint_never_replaces_an_input(manifest, tmp_path, capsys, out):
    path = manifest()
    before = (tmp_path / out).read_bytes()
    status, _, (error,) = run(capsys, "train", "--manifest", path, "--force", "--out", out)
    assert status == 1
    assert "one of the inputs" in error
    assert (tmp_path / out).read_bytes() == before


def test_a_bad_file_does_not_lose_the_others(trained, tmp_path, capsys):
    samples = speech.load_clip(4, 1).samples
    Path("stereo.wav").write_bytes(encode(spoken(4, 1, rate=44100, channels=2), 44100))
    (tmp_path / "empty.wav").touch()
    status, out, err = run(capsys, "transcribe", "rnnt", "gone.wav", "stereo.wav", "empty.wav")
    assert status == 1
    assert out == [f"stereo.wav\t{trained.decode(speech.mfcc(samples)).text}"]
    assert "gone.wav does not exist" in err[0]
    assert "empty.wav is not readable" in err[1]


def test_align_puts_words_where_they_are_spoken_and_carries_on_past_a_bad_text(capsys):
    Path("two.wav").write_bytes(encode(spoken(4, 1), 8000))
    texts = "--text", "1!", "--text", " four  one"
    status, (out,), err = run(
        capsys, "align", "rnnt", "audio/one.flac", "two.wav", "--json", *texts
    )
    assert status == 1
    assert "one.flac: the model has no numerals or signs for '1!'" in err[0]
    four, one = json.loads(out)["words"]
    boundary = len(speech.load_clip(4).samples) / 8000
    assert (four["text"], one["text"]) == ("four", "one")
    assert four["first"] <= four["last"] < boundary < one["first"] <= one["last"]


def test_align_leaves_out_the_likelihood_of_long_audio(monkeypatch, capsys):
    monkeypatch.setattr(cli.align, "LIKELIHOOD_SECONDS", 2)
    Path("long.wav").write_bytes(encode(spoken(*range(6)), 8000))
    _, out, _ = run(capsys, "align", "ctc", "audio/one.flac", "long.wav", "--json")
    short, long = map(json.loads, out)
    assert short["log_likelihood"] < 0
    assert long["words"] and "log_likelihood" not in long


def test_a_picture_never_replaces_a_file(tmp_path, capsys):
    audio = shutil.copy("audio/one.flac", tmp_path / "one.png")
    status, _, err = run(capsys, "align", "tdt", audio, "audio/one.flac")
    assert (status, err) == (0, ["Saved one-2.png", "Saved one-3.png"])
    assert audio.read_bytes() == (tmp_path / "audio/one.flac").read_bytes()


def test_a_phones_and_a_browsers_recordings_are_heard_and_a_cut_one_is_not(capsys):
    sound = spoken(3, 1, 4, rate=48000)
    Path("a.m4a").write_bytes(encode(sound, 48000, "ipod", "aac"))
    Path("a.webm").write_bytes(encode(sound, 48000, "webm", "libopus", live=True))
    Path("cut.wav").write_bytes(encode(sound, 48000)[: sound.size])
    status, out, (error,) = run(capsys, "transcribe", "rnnt", "a.m4a", "a.webm", "cut.wav")
    assert (status, out) == (1, ["a.m4a\tthree one four", "a.webm\tthree one four"])
    assert "cut.wav is truncated" in error


def test_silence_first_gives_no_leading_space(capsys):
    Path("a.wav").write_bytes(encode(np.pad(spoken(3, 1, 4)[0], (8000, 0)), 8000))
    _, (line,), _ = run(capsys, "transcribe", "ctc", "a.wav")
    assert line.startswith("a.wav\tthree ")


def test_typed_text_gets_the_times_of_plain_text_from_an_option_or_a_file(capsys):
    Path("a.wav").write_bytes(encode(spoken(3, 1, 4), 8000))
    Path("a.txt").write_text("“THREE—one\n\nFour!”\n", encoding="utf-8-sig", newline="\r\n")
    texts = "--text", "three one four", "--text-file", "a.txt", "--text", "Three, one, four."
    status, out, _ = run(capsys, "align", "rnnt", *["a.wav"] * 3, "--json", *texts)
    plain, filed, typed = (json.loads(line)["words"] for line in out)
    assert status == 0
    assert [word.pop("text") for word in plain + filed + typed] == (
        ["three", "one", "four", "“THREE—", "one", "Four!”", "Three,", "one,", "four."]
    )
    assert plain == filed == typed
    _, _, (error,) = run(capsys, "align", "rnnt", "a.wav", "--text", "a.txt")
    assert "use --text-file a.txt" in error


def test_word_times_are_saved_in_each_format_and_replace_nothing(capsys):
    Path("v1.2 talk.wav").write_bytes(encode(spoken(3, 1), 8000))
    Path("v1.2 talk.srt").write_text("mine")
    options = "--text", "Three, one.", "--ctm", "--srt", "--vtt"
    status, (_, *rows), err = run(capsys, "align", "ctc", "v1.2 talk.wav", *options)
    assert status == 0
    assert err == [f"Saved v1.2 talk{end}" for end in (".ctm", "-2.srt", ".vtt", ".png")]
    assert Path("v1.2 talk.srt").read_text() == "mine"
    for row, line in zip(rows, Path("v1.2 talk.ctm").read_text().splitlines(), strict=True):
        (start, end, word), (name, _, begins, lasts, text) = row.split(), line.split()
        assert (name, text) == ("v1.2_talk", word)
        assert (float(start), float(end)) == pytest.approx(
            (float(begins), float(begins) + float(lasts)), abs=0.006
        )
    assert all("Three, one." in Path(f"v1.2 talk{e}").read_text() for e in ("-2.srt", ".vtt"))


@pytest.mark.parametrize("model", ["rnnt", "ctc-ce"])
def test_a_recording_of_minutes_is_transcribed_and_aligned(model, capsys):
    sound = spoken(3, 1, 4)
    Path("a.wav").write_bytes(encode(np.tile(sound, 60), 8000))
    Path("a.txt").write_text("Three, one, four.\n" * 60)
    _, (heard,), _ = run(capsys, "transcribe", model, "a.wav")
    assert len(heard.split("\t")[1].split()) == 180
    status, (out,), _ = run(capsys, "align", model, "a.wav", "--text-file", "a.txt", "--json")
    report = json.loads(out)
    assert status == 0 and "log_likelihood" not in report
    repeats = [word["first"] // (sound.size / 8000) for word in report["words"]]
    assert repeats == [i // 3 for i in range(180)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transcribe gone.pt audio/one.flac", "neither a file nor a packaged model"),
        ("transcribe audio/one.flac audio/one.flac", "not an rnnt_edu checkpoint"),
        ("align rnnt audio/one.flac audio/two.flac --text one", "one for each file"),
        ("align rnnt audio/one.flac --text-file gone.txt", "gone.txt"),
        ("align rnnt audio/one.flac --text-file audio/one.flac", "not UTF-8"),
        ("align rnnt gone.wav --text café", "no letter 'a', 'c', 'é', as in 'café'"),
        ("align rnnt audio/one.flac --out audio/one.flac/times", "cannot save in"),
        ("align rnnt audio/one.flac --out audio/one.flac", "expected a folder"),
        (f"align ctc audio/one.flac --text {'one' * 20}", "too long for ctc"),
        ("train --manifest gone.jsonl", "gone.jsonl"),
        ("train --held-out test.jsonl", "needs a --manifest"),
    ],
)
def test_bad_input_is_one_line(arguments, message, capsys):
    status, out, (error,) = run(capsys, *arguments.split())
    assert (status, out) == (1, [])
    assert message in error

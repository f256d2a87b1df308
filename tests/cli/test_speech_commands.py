"""`train --manifest`, `transcribe` and `align`."""

import json
import shutil

import matplotlib.image
import pytest
import soundfile
import soxr
import torch

from rnnt_edu import cli, speech
from rnnt_edu.cli.picture import draw_times
from tests.speech.conftest import manifest, trained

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
    status, _, (error,) = run(capsys, "train", "--manifest", path, "--steps", 1, "--out", out)
    assert status == 1
    assert "one of the inputs" in error
    assert (tmp_path / out).read_bytes() == before


def test_a_bad_file_does_not_lose_the_others(trained, tmp_path, capsys):
    samples = speech.load_clip(4, 1).samples
    stereo = soxr.resample(torch.stack([samples, samples], dim=1).numpy(), 8000, 44100)
    soundfile.write("stereo.wav", stereo, 44100)
    (tmp_path / "empty.wav").touch()
    status, out, err = run(capsys, "transcribe", "rnnt", "gone.wav", "stereo.wav", "empty.wav")
    assert status == 1
    assert out == [f"stereo.wav\t{trained.decode(speech.mfcc(samples)).text}"]
    assert "gone.wav does not exist" in err[0]
    assert "empty.wav is not readable" in err[1]


def test_align_puts_words_where_they_are_spoken_and_carries_on_past_a_bad_text(capsys):
    soundfile.write("two.wav", speech.load_clip(4, 1).samples, 8000)
    texts = "--text", "One!", "--text", " four  one"
    status, (out,), err = run(
        capsys, "align", "rnnt", "audio/one.flac", "two.wav", "--json", *texts
    )
    assert status == 1
    assert "one.flac: text 'One!' holds ['!', 'O']" in err[0]
    four, one = json.loads(out)["words"]
    boundary = len(speech.load_clip(4).samples) / 8000
    assert (four["text"], one["text"]) == ("four", "one")
    assert four["first"] <= four["last"] < boundary < one["first"] <= one["last"]


def test_align_leaves_out_the_likelihood_of_long_audio(monkeypatch, capsys):
    monkeypatch.setattr(cli.align, "LIKELIHOOD_SECONDS", 2)
    soundfile.write("long.wav", speech.load_clip(*range(6)).samples, 8000)
    _, out, _ = run(capsys, "align", "ctc", "audio/one.flac", "long.wav", "--json")
    short, long = map(json.loads, out)
    assert short["log_likelihood"] < 0
    assert long["words"] and "log_likelihood" not in long


def test_a_picture_never_replaces_a_file(tmp_path, capsys):
    audio = shutil.copy("audio/one.flac", tmp_path / "one.png")
    status, _, err = run(capsys, "align", "tdt", audio, "audio/one.flac")
    assert (status, err) == (0, ["Saved one-2.png", "Saved one-3.png"])
    assert audio.read_bytes() == (tmp_path / "audio/one.flac").read_bytes()


@pytest.mark.parametrize("text", ["", "one two three four five six seven"])
def test_the_picture_shows_every_character_once(trained, text):
    features = speech.mfcc(speech.load_clip(*range(1, 8)).samples)
    alignment = speech.force_align(trained, features, text)
    figure = draw_times(alignment, features, trained.feature_settings, title="")
    assert len(figure.axes) == 2
    drawn = [label for ax in figure.axes for label in ax.texts]
    assert "".join(label.get_text() for label in drawn) == text.replace(" ", "␣")
    assert tuple(label.get_position()[0] for label in drawn) == alignment.label_seconds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transcribe gone.pt audio/one.flac", "neither a file nor a packaged model"),
        ("transcribe audio/one.flac audio/one.flac", "not an rnnt_edu checkpoint"),
        ("align rnnt audio/one.flac audio/two.flac --text one", "one for each file"),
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

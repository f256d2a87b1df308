"""The recorder's Python side. test_recorder_page.py speaks to it in a browser."""

import json
import sys

import numpy as np
import pytest
from tqdm import tqdm

from rnnt_edu import speech
from rnnt_edu.display import Recorder
from rnnt_edu.display.recorder import listener
from tests.speech.sound_files import encode, spoken

SPEECH = encode(spoken(3, 1, 4, rate=48000), 48000, "webm", "libopus", live=True)


def upload(recorder, contents, name=None):
    """Send bytes as the page does, and return the last reply."""
    recorder.send = (replies := []).append
    recorder._handle_custom_msg({"type": "starting"}, [])
    for at in range(0, len(contents), 5000):
        recorder._handle_custom_msg({"type": "part"}, [memoryview(contents[at : at + 5000])])
    recorder._handle_custom_msg({"type": "end", "name": name}, [])
    return replies[-1]


@pytest.mark.parametrize("name", ["rnnt", "ctc", "ctc-ce", "tdt", "multiblank"])
def test_a_browsers_recording_gives_samples_text_and_a_lattice(name):
    recorder, clip = Recorder(name), speech.load_clip(3, 1, 4)
    reply = upload(recorder, SPEECH)
    model = speech.pretrained(name)
    features = speech.mfcc(recorder.samples)
    assert reply["text"] == recorder.text == model.decode(features).text != ""
    assert recorder.sample_rate == clip.sample_rate
    assert np.corrcoef(recorder.samples[:20000], clip.samples[:20000])[0, 1] > 0.9
    content = json.loads(reply["explorer"])["content"]
    assert content["groups"][0]["scenes"][0]["frames"] == len(model.encode(features))
    assert content["sound"]["seconds"] == len(recorder.samples) / clip.sample_rate


@pytest.mark.parametrize(
    ("contents", "name", "message"),
    [
        (encode(np.zeros(8000), 8000), None, "The recording is silent. Check"),
        (encode(np.ones(100) / 2, 8000), None, "too short"),
        (encode(spoken(*range(10)), 8000), "long.wav", "long.wav lasts"),
        (encode(spoken(3), 8000)[:4000], "cut.wav", "cut.wav is truncated"),
        (b"%PDF-1.7 and so on", "notes.pdf", "notes.pdf is not readable audio"),
        (b"", "empty.wav", "empty.wav is not readable audio: it is empty"),
    ],
    ids=["silent", "short", "long", "cut", "not audio", "empty"],
)
def test_a_bad_recording_is_named_and_loses_nothing(contents, name, message):
    recorder = Recorder("rnnt", max_seconds=4)
    upload(recorder, SPEECH)
    reply = upload(recorder, contents, name)
    assert reply["type"] == "problem" and message in reply["text"]
    assert recorder.text == "three one four"
    assert upload(recorder, SPEECH)["type"] == "heard"


def test_the_voice_is_saved_only_on_request(tmp_path):
    recorder = Recorder(speech.pretrained("rnnt"))
    before = recorder.to_html(), recorder.get_state(), recorder._repr_mimebundle_()
    (tmp_path / "note.webm").write_bytes(SPEECH)
    recorder.hear(tmp_path / "note.webm")
    assert (recorder.to_html(), recorder.get_state(), recorder._repr_mimebundle_()) == before
    assert recorder.explore(view="paths").content["sound"]["mp3"]["shape"][0] > 5000


def test_without_the_extra_it_uses_the_digit_model_and_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    recorder = Recorder()
    assert "digit model" in recorder.about and "“pretrained” extra" in recorder.about
    assert upload(recorder, SPEECH)["text"] == "three one four"


def test_the_download_waits_for_a_recording_is_shown_and_may_fail(monkeypatch):
    def pretrained(name):
        if name == listener.SENTENCES:
            tqdm(total=378e6, initial=189e6, unit="B", unit_scale=True).close()
            raise OSError("the network is down")
        return speech.pretrained(name)

    monkeypatch.setattr(listener, "find_spec", lambda name: True)
    monkeypatch.setattr(listener, "pretrained", pretrained)
    recorder, said = Recorder(), []
    assert "downloads" in recorder.about
    recorder.observe(lambda change: said.append(change.new), "about")
    assert upload(recorder, SPEECH)["text"] == "three one four"
    assert "50% of 378 MB" in said[1]
    assert "digit model" in said[-1] and "the network is down" in said[-1]


def test_mistakes_in_python_are_named():
    with pytest.raises(ValueError, match="nothing has been recorded"):
        _ = Recorder("rnnt").samples
    with pytest.raises(ValueError, match="max_seconds is 0"):
        Recorder(max_seconds=0)
    with pytest.raises(TypeError, match="model is a int"):
        Recorder(3)

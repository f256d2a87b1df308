import json

import pytest

from rnnt_edu.speech.corpora.manifest import BadLines, read_manifest
from tests.speech.sound_files import encode, spoken

CLEAN = {"audio_filepath": "audio/one.flac", "text": "one", "offset": 0.25, "duration": 0.5}


def read(path):
    entries = read_manifest(path, bad := BadLines())
    bad.raise_any()
    return [(entry.segment, entry.text) for entry in entries]


@pytest.mark.parametrize(
    "line",
    [
        {"audio_filename": "audio/one.flac", "text": "one", "offset": 0.25, "duration": 0.5},
        CLEAN | {"audio_filepath": "~/one.flac"},
        CLEAN | {"offset": "0.25", "duration": "0.5"},
        CLEAN | {"text": "\ufeffone\n"},
    ],
)
def test_a_line_as_other_tools_write_it_is_the_clean_line(manifest, tmp_path, monkeypatch, line):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "audio"))
    clean, other = read(manifest(CLEAN, line))
    assert other == clean


@pytest.mark.parametrize("value", ["", "nan", "-1", "1:05", True, [1]])
def test_a_duration_that_is_no_number_of_seconds_is_refused(manifest, value):
    with pytest.raises(ValueError, match="duration is .*; expected a number of seconds"):
        read(manifest(CLEAN | {"duration": value}))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (json.dumps([CLEAN, CLEAN], indent=2), "is a JSON array"),
        (json.dumps([CLEAN, CLEAN]), "is a JSON array"),
        (json.dumps(CLEAN, indent=2), "over several lines"),
        ("audio_filepath,text\naudio/one.flac,one", "is not a manifest"),
    ],
)
def test_another_layout_gets_one_message(manifest, contents, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(manifest(contents))
    assert "\n" not in str(caught.value)


def test_a_cut_wav_is_not_trained_on_even_if_it_was_whole_before(manifest, tmp_path):
    contents, path = encode(spoken(3, 1, 4), 8000), manifest(CLEAN | {"audio_filepath": "a.wav"})
    (tmp_path / "a.wav").write_bytes(contents)
    assert len(read(path)) == 1
    (tmp_path / "a.wav").write_bytes(contents[: len(contents) // 2])
    with pytest.raises(ValueError, match="train.jsonl:1: .*a.wav is truncated"):
        read(path)

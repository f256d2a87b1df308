from dataclasses import replace

import pytest
import torch

from rnnt_edu import speech
from rnnt_edu.cli.picture import as_png, draw_times
from tests.speech.conftest import trained

__all__ = ["trained"]  # a fixture


def texts(figure):
    return [label for ax in figure.axes for label in ax.texts]


@pytest.mark.parametrize("text", ["", "One, two three four five six seven."])
def test_the_picture_shows_every_word_and_label_once(trained, text):
    samples = speech.load_clip(*range(1, 8)).samples
    alignment = speech.force_align(trained, speech.mfcc(samples), text)
    figure = draw_times(alignment, samples, 8000, title="")
    assert len(figure.axes) == 2
    labels = [label for label in texts(figure) if len(label.get_text()) == 1]
    assert [label.get_text() for label in texts(figure) if label not in labels] == text.split()
    spelled = "".join(label.get_text() for label in labels).replace("␣", " ")
    assert spelled == "".join(alignment.label_spellings)
    assert tuple(label.get_position()[0] for label in labels) == alignment.label_seconds


@pytest.mark.parametrize("seconds", [8.001, 60, 3600])
def test_the_picture_is_bounded_however_long_the_sound_and_crowded_the_text(trained, seconds):
    clip = speech.load_clip(3, 1, 4).samples
    alignment = speech.force_align(trained, speech.mfcc(clip), "three one four")
    times = [t for t in range(1, int(seconds), 7) for _ in range(40)]
    crowded = replace(
        alignment,
        words=tuple(speech.TimedWord("word" * 50, t, t, t - 0.1, t + 0.1) for t in times),
        label_spellings=("a",) * len(times),
        label_seconds=tuple(times),
    )
    samples = torch.zeros(round(seconds * 4000))
    figure = draw_times(crowded, samples, 4000, title="\udcff" * 300)
    width, height = figure.get_size_inches() * figure.dpi
    assert width == 1100 and height < 2500
    assert 0 < len(texts(figure)) < 100
    if seconds == 60:
        assert as_png(figure).startswith(b"\x89PNG")

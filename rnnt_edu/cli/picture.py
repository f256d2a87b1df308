"""The picture that `rnnt-edu align` saves: each word and label under the sound, at its time."""

import io
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor
from torch.nn.functional import pad

from ..display.style import ACCENT, HEAT, INK, LABEL, MUTED, SPECTROGRAM_MAP
from ..speech import Alignment, FeatureSettings, mel_spectrogram

ROW_SECONDS = 4  # a longer recording wraps, so that neighbouring labels stay apart
MOST_ROWS = 6  # with more, the picture has an overview and this many excerpts
MOST_LINES = 6  # of words in a row, and of labels
ROW_CHARACTERS = 125  # how many fit across a row
SOUND_LINES = 6  # the spectrogram's height, in lines of text
LINE_INCHES = 0.16


class Mark(NamedTuple):
    """Text that is centred on a time, some lines down."""

    time: float
    line: int
    text: str


def draw_times(alignment: Alignment, samples: Tensor, sample_rate: int, *, title: str) -> Figure:
    """Rows of the spectrogram, with the words and then the labels. A crowd reads downwards."""
    seconds = len(samples) / sample_rate
    span, starts = min(seconds, ROW_SECONDS), _choose_rows(alignment, seconds)
    words = [((word.start + word.end) / 2, word.text) for word in alignment.words]
    spellings = (spelling.replace(" ", "␣") for spelling in alignment.label_spellings)
    labels = list(zip(alignment.label_seconds, spellings))
    rows = [(_place(words, start, span), _place(labels, start, span)) for start in starts]
    heights = [SOUND_LINES + _depth(above) + _depth(below) + 1 for above, below in rows]
    excerpts = seconds > MOST_ROWS * ROW_SECONDS
    heights = [SOUND_LINES] * excerpts + heights
    inches = 0.7 + sum(0.35 + LINE_INCHES * lines for lines in heights)
    figure = Figure(figsize=(11, inches), dpi=100, layout="constrained")
    # Between dollar signs, matplotlib would otherwise read the user's text as a formula.
    figure.suptitle(_shorten(title, 90), parse_math=False)
    figure.supxlabel("seconds", size=9)
    axes = list(figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    if excerpts:
        _draw_overview(axes.pop(0), alignment, samples, seconds, starts)
    _draw_sound(axes, samples, sample_rate, starts)
    for ax, start, (above, below) in zip(axes, starts, rows):
        depth = _depth(above) + _depth(below) + 1
        near = [w for w in alignment.words if w.end > start and w.start < start + span]
        bars = [(word.start, word.end - word.start) for word in near]
        ax.broken_barh(bars, (-depth, depth), facecolor=(HEAT, 0.15), edgecolor="white")
        _write(ax, above, 0, INK)
        _write(ax, below, _depth(above), LABEL)
        ax.set(xlim=(start, start + span), ylim=(-depth, SOUND_LINES), yticks=[])
        ax.ticklabel_format(axis="x", useOffset=False)
    return figure


def as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def _choose_rows(alignment: Alignment, seconds: float) -> list[int]:
    """The second at which each row starts. Excerpts are spread over the rows that hold words."""
    if seconds <= MOST_ROWS * ROW_SECONDS:
        return list(range(0, math.ceil(seconds), ROW_SECONDS))
    rows = sorted({int(word.first // ROW_SECONDS) for word in alignment.words}) or [0]
    chosen = np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).round()
    return [rows[int(i)] * ROW_SECONDS for i in chosen]


def _place(items: Iterable[tuple[float, str]], start: float, span: float) -> list[Mark]:
    """Put each text of a row on the first line with room. An ellipsis stands for any left out."""
    marks, free = [], [-math.inf] * (MOST_LINES + 1)
    for time, whole in items:
        if start <= time < start + span:
            for text, lines in (_shorten(whole, 24), range(MOST_LINES)), ("…", [MOST_LINES]):
                half = len(text) * span / ROW_CHARACTERS / 2
                if room := [line for line in lines if free[line] <= time - half]:
                    marks.append(Mark(time, room[0] + 1, text))
                    free[room[0]] = time + half
                    break
    return marks


def _depth(marks: list[Mark]) -> int:
    return max((mark.line for mark in marks), default=0)


def _shorten(text: str, most: int) -> str:
    text = text.encode(errors="replace").decode()  # a file's name need not be Unicode
    return text if len(text) <= most else text[: most - 1] + "…"


def _write(ax: Axes, marks: list[Mark], below: int, colour: str) -> None:
    for time, line, text in marks:
        ax.text(
            time, -below - line, text,
            ha="center", va="center", size=9, color=colour,
            parse_math=False, in_layout=False, clip_on=True,
        )  # fmt: skip


def _draw_sound(axes: list[Axes], samples: Tensor, rate: int, starts: list[int]) -> None:
    settings = FeatureSettings(sample_rate=rate, window=rate // 32, hop=rate // 100, mel_filters=64)
    pieces = (samples[start * rate : (start + ROW_SECONDS) * rate] for start in starts)
    # The last piece may be shorter than a window.
    images = [mel_spectrogram(pad(piece, (0, settings.window)), settings) for piece in pieces]
    peak = max(float(image.max()) for image in images)
    for ax, start, image in zip(axes, starts, images):
        left, right = (start + (i - 0.5) * settings.frame_seconds for i in (0, len(image)))
        ax.imshow(
            image.T.numpy(), cmap=SPECTROGRAM_MAP, vmin=max(peak - 70, -90), vmax=max(peak, -20),
            origin="lower", aspect="auto", extent=(left, right, 0, SOUND_LINES),
        )  # fmt: skip


def _draw_overview(
    ax: Axes, alignment: Alignment, samples: Tensor, seconds: float, starts: list[int]
) -> None:
    peaks = np.array([float(piece.abs().max()) for piece in samples.tensor_split(1000)])
    ax.fill_between(np.linspace(0, seconds, 1000), peaks / (peaks.max() or 1), color=MUTED, lw=0)
    bars = [(word.start, word.end - word.start) for word in alignment.words]
    ax.broken_barh(bars, (-0.25, 0.2), color=HEAT, lw=0, snap=False)
    ax.broken_barh([(start, ROW_SECONDS) for start in starts], (-0.3, 1.35), fc="none", ec=ACCENT)
    ax.set(xlim=(0, seconds), ylim=(-0.35, 1.1), yticks=[])
    ax.set_title("The whole recording, with its words in green. The boxes are shown below.", size=9)

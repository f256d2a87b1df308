"""An alignment's word times, in the formats that other programs read."""

import html
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .alignment import Alignment

LINE = 42  # characters, and a cue has up to two lines
MOST_SECONDS = 7
LEAST_SECONDS = 1  # a cue stays this long if there is room, so that it can be read
PAUSE = 0.4  # seconds of silence that end a cue
_SENTENCE = re.compile(r".{10}[.?!…。？！]\W*$")  # a shorter one shares its cue with the next


class Cue(NamedTuple):
    """One subtitle."""

    start: float
    end: float
    text: str


def as_ctm(alignment: Alignment, recording: str) -> str:
    """NIST's CTM: for each word, the `recording`'s name, channel 1, its start, length and text."""
    name = re.sub(r"\s|^;", "_", recording)  # a space ends a field, and ;; starts a comment
    spans = ((word.text, round(word.start, 3), round(word.end, 3)) for word in alignment.words)
    return "".join(f"{name} 1 {start:.3f} {end - start:.3f} {text}\n" for text, start, end in spans)


def as_srt(alignment: Alignment) -> str:
    """SubRip subtitles."""
    # SubRip has no escapes, so an invisible word joiner breaks up what would be read as markup.
    markup = re.compile(r"[<{\\]|&(?=#?\w+;)|--(?=>)")
    return "".join(
        f"{number}\n{_span(cue, ',')}\n" + markup.sub("\\g<0>\u2060", _wrap(cue.text)) + "\n\n"
        for number, cue in enumerate(cues(alignment), start=1)
    )


def as_vtt(alignment: Alignment) -> str:
    """WebVTT subtitles."""
    return "WEBVTT\n\n" + "".join(
        f"{_span(cue, '.')}\n{html.escape(_wrap(cue.text), quote=False)}\n\n"
        for cue in cues(alignment)
    )


def cues(alignment: Alignment) -> list[Cue]:
    """The whole text, divided at the ends of sentences, at pauses, and where a cue is full."""
    found: list[Cue] = []
    for word in _with_punctuation(alignment):
        if found and _may_join(found[-1], word):
            found[-1] = Cue(found[-1].start, word.end, found[-1].text + word.text)
        else:
            found.append(word)
    limits = [*(cue.start for cue in found[1:]), alignment.seconds]
    return [
        Cue(start, max(end, min(start + LEAST_SECONDS, limit)), text.strip())
        for (start, end, text), limit in zip(found, limits)
    ]


def _with_punctuation(alignment: Alignment) -> Iterator[Cue]:
    """Each word, with the spaces and loose punctuation that follow it."""
    places, at = [], 0
    for word in alignment.words:
        places.append(alignment.text.index(word.text, at))
        at = places[-1] + len(word.text)
    for word, first, last in zip(alignment.words, [0, *places[1:]], [*places[1:], None]):
        yield Cue(word.start, word.end, alignment.text[first:last])


def _may_join(cue: Cue, word: Cue) -> bool:
    return (
        word.start - cue.end < PAUSE
        and word.end - cue.start <= MOST_SECONDS
        and _wrap(cue.text + word.text).count("\n") < 2
        and not _SENTENCE.search(cue.text)
    )


def _wrap(text: str) -> str:
    return textwrap.fill(text, LINE, break_long_words=False, break_on_hyphens=False)


def _span(cue: Cue, point: str) -> str:
    def clock(seconds: float) -> str:
        whole, thousandths = divmod(round(1000 * seconds), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"

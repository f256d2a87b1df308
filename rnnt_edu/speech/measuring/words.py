"""From the frames of an alignment's labels to the times of its words."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from ..corpora.typed import TypedWord

# A model writes a word's first letter after its sound starts, and its last before the sound ends.
LEAD = 0.1  # seconds
TAIL = 0.2


class TimedWord(NamedTuple):
    """A word as it was typed, with times in seconds.

    Its first and last letters are emitted at `first` and `last`, which may be one frame. `start`
    and `end` estimate its edges: they are apart, and no two words overlap.
    """

    text: str
    first: float
    last: float
    start: float
    end: float


class TimedLabel(NamedTuple):
    """What a label adds to the text, the frame that writes it, and the last that stays on it."""

    spelling: str
    first: int
    last: int


def time_words(
    words: Sequence[TypedWord], labels: Sequence[TimedLabel], frame_seconds: float, seconds: float
) -> tuple[TimedWord, ...]:
    """Time `words` by the `labels` that spell them, in a recording that lasts `seconds`."""

    def time(frame: int, share: float) -> float:
        """That share of the way through a frame, of which the first and last are cut short."""
        low, high = (min(max((frame + side) * frame_seconds, 0), seconds) for side in (-0.5, 0.5))
        return low + share * (high - low)

    letters = [label._replace(spelling=c) for label in labels for c in label.spelling if c != " "]
    crowd, seen = Counter(letter.first for letter in letters), Counter[int]()
    timed = []
    for letter, first, last in letters:  # those of one frame divide it between them
        start = time(first, seen[first] / crowd[first])
        seen[first] += 1
        end = time(last, seen[first] / crowd[first])
        timed.append(TimedWord(letter, first * frame_seconds, first * frame_seconds, start, end))
    remaining, tight = iter(timed), []
    for typed, spelled in words:
        own = list(islice(remaining, len(spelled.replace(" ", ""))))
        # A model that punctuates may write a full stop long after the word.
        said = [letter for letter in own if letter.text.isalnum()] or own
        tight.append(said[0]._replace(text=typed, last=said[-1].last, end=said[-1].end))
    return _widen(tight, seconds)


def _widen(words: list[TimedWord], seconds: float) -> tuple[TimedWord, ...]:
    """Add `LEAD` and `TAIL` to each word. Neighbours share a gap that is too short for both."""
    if not words:
        return ()
    starts, ends = [max(words[0].start - LEAD, 0.0)], []
    for before, after in pairwise(words):
        share = min((after.start - before.end) / (LEAD + TAIL), 1)
        ends.append(before.end + share * TAIL)
        starts.append(max(after.start - share * LEAD, ends[-1]))
    ends.append(min(words[-1].end + TAIL, seconds))
    return tuple(w._replace(start=start, end=end) for w, start, end in zip(words, starts, ends))

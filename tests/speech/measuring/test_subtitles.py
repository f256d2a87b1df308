import html
import io
import re

import av
import pytest

from rnnt_edu.speech import Alignment, TimedWord, as_ctm, as_srt, as_vtt
from rnnt_edu.speech.measuring.subtitles import LINE, MOST_SECONDS, cues


def spoken(text, *, start=0.0, pace=0.4, pauses=()):
    """Words that follow each other, with two seconds before each of `pauses`."""
    words = []
    for word in re.findall(r"\S*\w\S*", text):
        start += 2 * (word in pauses)
        words.append(TimedWord(word, start, start, start, start := start + pace))
    return Alignment(text, tuple(words), start, (), (), (), 0.0, True, None)


def read_back(contents, kind):
    """FFmpeg's start, end and text for each cue. It would give markup in braces."""
    with av.open(io.BytesIO(contents.encode()), format=kind) as container:
        return [
            (p.pts * p.time_base, (p.pts + p.duration) * p.time_base, p.decode()[0].ass.decode())
            for p in container.demux()
            if p.size
        ]


def test_cues_end_at_sentences_and_pauses_and_keep_loose_punctuation():
    alignment = spoken("— Yes. It was “so” — really.” And then nothing", pauses=["nothing"])
    texts = [cue.text for cue in cues(alignment)]
    assert texts == ["— Yes. It was “so” — really.”", "And then", "nothing"]
    assert [cue.end for cue in cues(alignment)] == pytest.approx([2, 3, 5.2])


@pytest.mark.parametrize("pace", [0.1, 1])
def test_cues_are_short_in_order_and_hold_the_whole_text(pace):
    alignment = spoken(" ".join(["a", "talkative", "speaker"] * 50), pace=pace)
    found = cues(alignment)
    assert " ".join(cue.text for cue in found) == alignment.text
    assert all(0 < cue.end - cue.start <= MOST_SECONDS for cue in found)
    assert all(a.end <= b.start for a, b in zip(found, found[1:]))
    for block in as_srt(alignment).strip().split("\n\n"):
        _, _, *lines = block.split("\n")
        assert len(lines) <= 2 and max(map(len, lines)) <= LINE


@pytest.mark.parametrize(("write", "kind"), [(as_srt, "srt"), (as_vtt, "webvtt")])
def test_a_player_reads_the_times_and_takes_no_text_for_markup(write, kind):
    text = "<i>a</i> b --> c &amp; é"
    ((start, end, shown),) = read_back(write(spoken(text, start=3599.9996)), kind)
    assert (start, end) == (3600, 3602)
    assert shown.replace("\u2060", "").endswith(f",{text}")


def test_each_format_guards_its_own_syntax():
    alignment = spoken(r"{\an8}a <b>b c\Nd --> e&lt;")
    srt, vtt = (write(alignment).splitlines()[-2] for write in (as_srt, as_vtt))
    assert srt.replace("\u2060", "") == html.unescape(vtt) == alignment.text
    assert not re.search(r"{\\|<b|\\N|-->|&lt;", srt) and not re.search("[<>]", vtt)
    assert as_ctm(spoken("Hi, you"), ";;my talk").splitlines() == [
        "_;my_talk 1 0.000 0.400 Hi,",
        "_;my_talk 1 0.400 0.400 you",
    ]


def test_no_words_make_no_cues():
    assert (as_srt(spoken("")), as_vtt(spoken("…")), as_ctm(spoken(""), "a")) == (
        "",
        "WEBVTT\n\n",
        "",
    )

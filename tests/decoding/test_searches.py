"""All four kinds of model, on somebody else's networks, judged by the losses."""

import math
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
import torch
from torch import nn

import rnnt_edu
from rnnt_edu import decoding

KINDS = {
    "rnnt": {"blank": 0},
    "multiblank": {"blank": 3, "big_blank_durations": (3, 2)},
    "tdt": {"blank": 2, "durations": (0, 1, 3)},
    "ctc": {"blank": 1},
}


class Toy(nn.Module):
    """A model of two labels, whose predictor is an LSTM. Its CTC logits are its frames."""

    def __init__(self, kind, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.kind, self.options = kind, KINDS[kind]
        V = 5 if kind == "multiblank" else 3
        self.labels = {"rnnt": (1, 2), "multiblank": (0, 4), "tdt": (0, 1), "ctc": (0, 2)}[kind]
        self.embedding, self.lstm = nn.Embedding(V, 3), nn.LSTMCell(3, 3)
        self.output = nn.Linear(3, V + len(self.options.get("durations", ())))
        self.double().requires_grad_(False)
        self.spellings = [dict(zip(self.labels, "a ")).get(v, "") for v in range(V)]

    def predictor(self, labels, state):
        state = self.lstm(self.embedding(labels), state)
        return state[0], state

    def joiner(self, encoded, predicted):
        return 3 * self.output((encoded + 3 * predicted).tanh())

    def search(self, name, frames, lengths, **options):
        options = self.options | options
        if self.kind == "ctc":
            return getattr(decoding, f"ctc_{name}")(frames, lengths, **options)
        return getattr(decoding, name)(frames, lengths, self.predictor, self.joiner, **options)

    def predictions(self, labels):
        rows, state = [], None
        for label in (self.options["blank"], *labels):
            predicted, state = self.predictor(torch.tensor([label]), state)
            rows.append(predicted)
        return torch.cat(rows)

    def exact(self, frames, labels):
        logits = frames
        if self.kind != "ctc":
            logits = self.joiner(frames[:, :, None], self.predictions(labels))
        batch = logits, torch.tensor([labels]).long(), [frames.shape[1]], [len(labels)]
        loss = getattr(rnnt_edu, f"{self.kind}_loss")
        return -float(loss(*batch, **self.options, reduction="sum", backend="wavefront"))

    def text(self, labels):
        return "".join(self.spellings[v] for v in labels)


class Broken:
    def start(self):
        return None

    def step(self, state, label):
        return math.nan, None

    def end(self, state):
        return 0.0


def noise(B, T):
    return 2 * torch.randn(B, T, 3, dtype=torch.float64)


def wide(kind):
    return {"width": 500} | ({} if kind == "ctc" else {"max_symbols": 2})


def assert_same(got, expected):
    assert [h[:2] for h in got] == [h[:2] for h in expected]
    assert [h.log_prob for h in got] == pytest.approx([h.log_prob for h in expected])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", ["greedy", "beam", "beam with a model"])
def test_a_result_depends_on_neither_its_batch_nor_padding(kind, search):
    toy, frames, lengths = Toy(kind, 1), noise(5, 9), [9, 1, 0, 6, 9]
    ngram = decoding.NGram.from_text(["a aa", "aa"])
    options = {"lm": decoding.WordModel(ngram, toy.spellings)} if "model" in search else {}
    for b, T in enumerate(lengths):
        frames[b, T:] = torch.nan
    together = toy.search(search.split()[0], frames, torch.tensor(lengths), **options)
    for b, T in enumerate(lengths):
        alone = toy.search(search.split()[0], frames[b : b + 1, : max(T, 1)], [T], **options)
        assert_same(
            *((together[b : b + 1], alone) if search == "greedy" else (together[b], *alone))
        )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_no_score_exceeds_the_exact_one(kind, seed):
    toy, frames = Toy(kind, seed), noise(1, 7)
    beams = [toy.search("beam", frames, [7], width=width)[0] for width in (1, 3)]
    assert [len({h.labels for h in beam}) for beam in beams] == [1, 3]
    assert beams[1] == sorted(beams[1], key=lambda h: -h.log_prob)
    for h in (*toy.search("greedy", frames, [7]), *beams[0], *beams[1]):
        assert h.log_prob <= toy.exact(frames, h.labels) + 1e-9
        assert len(h.frames) == len(h.labels) and list(h.frames) == sorted(h.frames)


@pytest.mark.parametrize("kind", KINDS)
def test_a_wide_beam_is_exact(kind):
    toy, frames = Toy(kind), noise(1, 4)
    found = {h.labels: h.log_prob for h in toy.search("beam", frames, [4], **wide(kind))[0]}
    for labels in (y for U in range(3) for y in product(toy.labels, repeat=U)):
        assert found[labels] == pytest.approx(toy.exact(frames, labels))


@pytest.mark.parametrize("kind", KINDS)
def test_fusion_adds_each_term_once(kind):
    toy, frames, ngram = Toy(kind), noise(1, 3), decoding.NGram.from_text(["a aa", "aa"])
    lm = decoding.WordModel(ngram, toy.spellings, unknown_rate=0)
    internal = 0 if kind == "ctc" else 0.2
    options = {"internal_lm_weight": internal} if internal else {}
    options |= {"lm": lm, "lm_weight": 0.7, "length_bonus": 0.3, **wide(kind)}
    (beam,) = toy.search("beam", frames, [3], **options)
    assert all(set(toy.text(h.labels).split()) <= {"a", "aa"} for h in beam)
    short = [h for h in beam if len(h.labels) <= 2]
    assert len(short) == 7
    for h in short:
        own = toy.joiner(0, toy.predictions(h.labels))[:, toy.labels].log_softmax(1)
        own = sum(float(row[toy.labels.index(v)]) for row, v in zip(own, h.labels))
        added = 0.7 * ngram.score(toy.text(h.labels)) + 0.3 * len(h.labels) - internal * own
        assert (h.lm_score, h.log_prob) == pytest.approx(
            (added, toy.exact(frames, h.labels) + added)
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_trace_adds_up_to_the_path(kind):
    toy, frames = Toy(kind, 2), noise(1, 8)
    (path,) = toy.search("greedy", frames, [8], trace=True)
    assert (sum(step.duration for step in path.trace), len(path.trace)) == (8, path.steps)
    score = sum(step.log_probs[step.token] for step in path.trace)
    if kind == "tdt":
        score += sum(s.log_probs[3 + (0, 1, 3).index(s.duration)] for s in path.trace)
    assert score == pytest.approx(path.log_prob)


@pytest.mark.parametrize("seed", range(6))
def test_overshooting_takes_each_duration_as_it_comes(seed):
    toy, frames = Toy("tdt", seed), noise(1, 12)
    labels, times, t = [], [], 0
    while t < 12:
        logits = toy.joiner(frames[0, t], toy.predictions(labels)[-1])
        token, duration = int(logits[:3].argmax()), (0, 1, 3)[logits[3:].argmax()]
        if token == 2 or times.count(t) == 10:
            t += max(duration, 1)
        else:
            labels, times, t = [*labels, token], [*times, t], t + duration
    (path,) = toy.search("greedy", frames, [12], overshoot=True)
    assert path[:2] == (tuple(labels), tuple(times))


@pytest.mark.parametrize(("seed", "width"), [(0, 1), (1, 2), (2, 5), (3, 16)])
def test_ctc_beam_is_the_search_that_builds_every_candidate(seed, width):
    torch.manual_seed(seed)
    log_probs = (2 * torch.randn(60, 6, dtype=torch.float64)).log_softmax(1)
    beam = {(): (1.0, 0.0)}
    for probs in log_probs.exp().tolist():
        grown = defaultdict(lambda: np.zeros(2))
        for y, (blank, label) in beam.items():
            grown[y] += (blank + label) * probs[5], label * probs[y[-1]] if y else 0
            for v in range(5):
                grown[(*y, v)][1] += (blank if y[-1:] == (v,) else blank + label) * probs[v]
        beam = dict(sorted(grown.items(), key=lambda item: -sum(item[1]))[:width])
    (found,) = decoding.ctc_beam(log_probs[None] + 5, [60], blank=-1, width=width)
    assert {h.labels: h.log_prob for h in found} == pytest.approx(
        {y: math.log(sum(p)) for y, p in beam.items()}
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_long_confident_ctc_output_gives_its_labels_and_frames(dtype):
    torch.manual_seed(0)
    path = (torch.randint(40, (2500,)) * torch.randint(2, (2500,))).repeat_interleave(2)
    logits = (20 * torch.eye(40)[path] + torch.randn(5000, 40))[None].to(dtype).requires_grad_()
    (greedy,), (beam,) = (
        f(logits, [5000], blank=0) for f in (decoding.ctc_greedy, decoding.ctc_beam)
    )
    assert greedy[:2] == beam[0][:2]
    assert greedy.labels == tuple(v for v in path.unique_consecutive().tolist() if v)


def test_audio_that_stops_inside_a_word_still_gets_an_answer():
    logits = 20 * torch.eye(3)[None, [1, 0]]
    lexicon = decoding.Lexicon(["abab"], ["", "a", "b"])
    assert decoding.ctc_beam(logits, [2], blank=0, width=1, lm=lexicon)[0][0].labels == (1,)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", ["greedy", "beam"])
def test_bad_batches_are_refused(kind, search):
    toy, frames = Toy(kind), noise(2, 4)
    broken = frames.clone()
    broken[1, 0] = torch.nan
    for batch, options, message in [
        ((frames[0], [4]), {}, r"expected \(B, T, "),
        ((frames, [4, 5]), {}, r"lengths\[1\] is 5"),
        ((frames, [4]), {}, "lengths has shape"),
        ((frames, [4, 4]), {"blank": 9 if kind == "ctc" else -1}, "blank is"),
        ((broken, [4, 4]), {}, "frame 0 of utterance 1 hold NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            toy.search(search, *batch, **options)


@pytest.mark.parametrize("kind", ["tdt", "ctc"])
def test_bad_beam_options_are_refused(kind):
    for options, message in [
        ({"width": 0}, "width is 0"),
        ({"width": 2.5}, "expected an integer"),
        ({"lm": decoding.NGram.from_text(["a"])}, "such as WordModel"),
        ({"lm": decoding.Lexicon(["a"], ["", "a"])}, "lm spells 2 classes"),
        ({"lm": Broken()}, "lm gave a score of nan"),
        ({"lm_weight": -1}, "lm_weight is -1"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            Toy(kind).search("beam", noise(1, 4), [4], **options)


@pytest.mark.parametrize("search", [decoding.greedy, decoding.beam])
def test_bad_networks_are_refused(search):
    toy, batch = Toy("rnnt"), (noise(2, 4), [4, 4])
    for predictor, joiner, options, message in [
        (lambda y, _: toy.embedding(y), toy.joiner, {}, r"expected \(predicted, state\)"),
        (lambda y, _: (toy.embedding(y), (torch.zeros(3, len(y)),)), toy.joiner, {}, "first axis"),
        (toy.predictor, lambda *x: toy.joiner(*x)[:, None], {}, "joiner returned shape"),
        (toy.predictor, toy.joiner, {"durations": (0, 1, 2)}, "V above blank"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            search(*batch, predictor, joiner, blank=0, **options)

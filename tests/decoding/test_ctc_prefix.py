import math

import pytest

from rnnt_edu.decoding.ctc_prefix import CTCPrefix
from tests.decoding.ctc_paths import listed, random_log_probs


@pytest.mark.parametrize("seed", range(4))
def test_a_prefix_score_sums_the_texts_that_start_with_the_prefix(seed):
    log_probs = random_log_probs(seed)
    exact, prefix = listed(log_probs), CTCPrefix.empty(log_probs, blank=0)
    for label in (1, 1, 2, 1, 2, 2):
        here, n = prefix.labels, len(prefix.labels) + 1
        longer = [sum(p for y, p in exact.items() if y[:n] == (*here, v)) for v in (1, 2)]
        scores = [math.exp(score) for score in prefix.next_scores()]
        assert scores == pytest.approx([exact.get(here, 0), *longer])
        prefix = prefix.extend(label)

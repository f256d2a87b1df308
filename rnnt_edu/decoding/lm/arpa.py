"""Reading an ARPA file, the text format of back-off n-gram models."""

import gzip
import math
import re
import sys
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

Table = dict[tuple[str, ...], float]

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
_MARKERS = {marker.upper(): marker for marker in (START, END, UNKNOWN)}
_NATS = math.log(10)


def read_arpa(path: str | Path) -> tuple[Table, Table]:
    """Each n-gram's log-probability, and each back-off weight that is not 0, in nats."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        head = file.read(8)
    if head == b"mmap lm ":
        raise ValueError(f"{path} is a KenLM binary; expected the ARPA file that it was built from")
    opener = gzip.open if head.startswith(b"\x1f\x8b") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            return _parse(lines, path)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; expected an ARPA file, plain or gzipped") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}") from None


def _parse(lines: Iterable[str], path: Path) -> tuple[Table, Table]:
    numbered = enumerate((line.strip(" \t\n") for line in lines), start=1)
    if not any(line == "\\data\\" for _, line in numbered):  # tools put remarks before it
        raise ValueError(f"{path} has no \\data\\ line; expected an ARPA file")
    log_probs: Table = {}
    backoffs: Table = {}
    promised, found, n = Counter[int](), Counter[int](), 0
    for number, line in numbered:
        if line == "\\end\\":
            break
        if line.startswith("\\") and (section := re.fullmatch(r"\\(\d+)-grams:", line)):
            n = int(section[1])
        elif not n and (count := re.fullmatch(r"ngram\s+(\d+)\s*=\s*(\d+)", line)):
            promised[int(count[1])] = int(count[2])
        elif line:
            try:
                gram, log_prob, backoff = _entry(line, n)
            except ValueError:
                entry = f"a log-probability, {n} words and perhaps a back-off weight"
                expected = entry if n else "ngram N=COUNT"
                raise ValueError(f"{path}:{number} is {line[:60]!r}; expected {expected}") from None
            found[n] += 1
            log_probs[gram] = log_prob
            if backoff:
                backoffs[gram] = backoff
    if found != promised or not found[1]:
        raise ValueError(
            f"{path} holds {dict(found)} n-grams of each order, and its header promises "
            f"{dict(promised)}; expected the same, with some 1-grams. It may be cut short"
        )
    return log_probs, backoffs


def _entry(line: str, n: int) -> tuple[tuple[str, ...], float, float]:
    # Not `split()`: a word may hold other white space, such as a no-break space.
    fields = [x for x in unicodedata.normalize("NFC", line).replace("\t", " ").split(" ") if x]
    log_prob, backoff = float(fields[0]), float(fields[-1]) if len(fields) == n + 2 else 0.0
    if not (n and n < len(fields) <= n + 2 and log_prob < math.inf and backoff < math.inf):
        raise ValueError
    gram = tuple([sys.intern(_MARKERS.get(word, word)) for word in fields[1 : n + 1]])
    return gram, _NATS * log_prob, _NATS * backoff

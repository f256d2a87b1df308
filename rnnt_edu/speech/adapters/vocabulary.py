"""A pretrained model's tokenizer, with the members that every vocabulary has."""

import re
from collections.abc import Iterable
from typing import Any


class TokenizerVocabulary:
    """The model's `classes` outputs: characters or word pieces, a blank and some control tokens.

    A control token, such as `<unk>`, is a label that spells nothing.
    """

    def __init__(self, tokenizer: Any, *, classes: int, blank: int | None) -> None:
        if blank is None or not 0 <= blank < classes:
            raise ValueError(f"its blank is class {blank}; expected 0 to {classes - 1}")
        self.tokenizer, self.blank = tokenizer, blank
        self.labels = tuple(v for v in range(classes) if v != blank)
        # A model's last layer may be padded with classes that have no token.
        names = [name or "<unused>" for name in tokenizer.convert_ids_to_tokens(range(classes))]
        names[blank] = "∅"
        silent = {"∅", *tokenizer.all_special_tokens}
        self.spellings = tuple(_spell(name, tokenizer, silent) for name in names)
        self.tokens = tuple(s.replace(" ", "␣") or name for s, name in zip(self.spellings, names))

    def __len__(self) -> int:
        return len(self.spellings)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(classes={len(self)}, blank={self.blank})"

    def encode(self, text: str) -> list[int]:
        """The labels that spell `text`, as the model was trained to write it."""
        if (labels := self._exactly(text)) is None:
            unknown = [c for c in sorted(set(text)) if self._exactly(c) is None]
            unknown = unknown or [word for word in text.split() if self._exactly(word) is None]
            hint = ""
            for case, change in ("upper", str.upper), ("lower", str.lower):
                if all(self._exactly(change(part)) for part in unknown):
                    hint = f"; it writes in {case} case"
            raise ValueError(f"text holds {unknown}, which this model cannot write{hint}")
        return labels

    def decode(self, labels: Iterable[int]) -> str:
        """The text that `labels` spell, with no space at either end."""
        labels = [int(label) for label in labels]
        if unknown := [label for label in labels if not 0 <= label < len(self)]:
            raise ValueError(f"labels holds {unknown}; expected 0 to {len(self) - 1}")
        return "".join(self.spellings[label] for label in labels).strip()

    def _exactly(self, text: str) -> list[int] | None:
        """None where the tokenizer would drop something, change it, or write `<unk>` for it."""
        labels = _tokenize(self.tokenizer, text)
        spelled = all(v is not None and v < len(self) and self.spellings[v] for v in labels)
        return labels if spelled and self.decode(labels).split() == text.split() else None


def _tokenize(tokenizer: Any, text: str) -> list[int]:
    if not (backend := getattr(tokenizer, "backend_tokenizer", None)):
        return tokenizer.encode(text, add_special_tokens=False, verbose=False)
    # Parakeet's digits are "added tokens", after which `encode` starts a new word: "7." is "7 .".
    words = backend.pre_tokenizer.pre_tokenize_str(text) if backend.pre_tokenizer else [(text, 0)]
    return [piece.id for word, _ in words for piece in backend.model.tokenize(word)]


def _spell(name: str, tokenizer: Any, silent: set[str]) -> str:
    if name == getattr(tokenizer, "word_delimiter_token", None):
        return " "
    if name in silent or re.fullmatch("<.+>", name):
        return ""
    name = name.replace("▁", " ")
    return name.lower() if getattr(tokenizer, "do_lower_case", False) else name

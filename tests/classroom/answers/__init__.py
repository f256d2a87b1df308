"""What readers might answer to each coding exercise, by its number: wrongly, and rightly."""

from . import bands, other_arcs, practice, rnnt

ANSWERS = rnnt.ANSWERS | other_arcs.ANSWERS | bands.ANSWERS | practice.ANSWERS

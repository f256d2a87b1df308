"""The reader's own copy of the book, which `rnnt-edu lab DIR` makes and upgrades."""

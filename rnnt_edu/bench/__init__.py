"""Measurements and stored runs, for `rnnt-edu bench` and the chapters. Nothing here draws."""

"""Lattices, paths and spectrograms as matplotlib figures."""

"""Searching for the likeliest labels. It knows tensors and callables, and no model or text."""

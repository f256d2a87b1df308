"""Speech to learn from: audio, features, the vocabulary, manifests and the digit strings."""

"""The searches that take one of our models, or its vocabulary, and return text."""

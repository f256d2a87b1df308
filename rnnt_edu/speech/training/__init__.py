"""The training loop, in one process or several, on the digits or on the reader's own speech."""

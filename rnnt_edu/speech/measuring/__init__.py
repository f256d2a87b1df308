"""Questions for a trained model: its errors, its delays and its alignments."""

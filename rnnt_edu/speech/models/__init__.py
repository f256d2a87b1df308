"""What a recogniser is, and a file for each recipe.

The pruned recipe is one folder up, in `speech/pruned.py`, where readers' notebooks import it.
"""

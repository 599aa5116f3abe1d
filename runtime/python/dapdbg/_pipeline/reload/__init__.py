"""Gives the running program the edits that were saved to its files."""

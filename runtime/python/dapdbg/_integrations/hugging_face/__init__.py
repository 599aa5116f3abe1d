"""Hugging Face's `datasets`."""

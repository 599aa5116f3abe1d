"""Helpers that know nothing of sessions, pipelines or libraries."""

"""Joins a session, and installs the runtime into the interpreter."""

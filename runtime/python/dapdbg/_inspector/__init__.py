"""Answers the adapter's questions. It is loaded by the first one.

A stop may be inside an import, and the program's folder may shadow the standard library. So what
every stop needs imports nothing that a bare interpreter has not loaded.
"""

"""One module per framework, loaded when the first of its values is looked at.

Each has RENDERERS, keyed by bare class name. They take the framework from `sys.modules`: an
`import` statement would wait for a thread that is stopped in the middle of importing it.
"""

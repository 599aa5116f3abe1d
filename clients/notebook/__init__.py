"""The Jupyter kernel and the IPython extension. Both run inside the process that they debug."""

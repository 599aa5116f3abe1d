"""Works out from a recording how to make its failure again. `dapdbg replay` runs the result."""

"""Where in a pipeline a thread is, and what happens at the edge of a stage, in any library."""

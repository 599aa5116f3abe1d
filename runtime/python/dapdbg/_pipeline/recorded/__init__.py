"""What a recording keeps so that a failure can be made again, and the making of it."""

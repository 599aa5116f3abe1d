"""What this process knows of its session, and the libraries that it has adapted."""

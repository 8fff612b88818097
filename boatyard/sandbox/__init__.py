"""Local clouds, for trying boatyard and for testing it."""

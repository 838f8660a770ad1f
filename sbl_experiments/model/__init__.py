"""Arrays, signals and bounds: pure functions."""

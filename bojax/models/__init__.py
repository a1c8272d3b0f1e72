"""TcNet, its input stages, the two-stage wiring and weight files."""

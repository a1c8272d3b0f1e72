"""Exact connected components, and the parallel tools that they are made of."""

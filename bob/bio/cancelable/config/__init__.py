"""Targets of the entry points: the words of `bob bio pipeline simple`, and Dask clients."""

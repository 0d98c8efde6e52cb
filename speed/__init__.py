"""Each job of the package, timed beside its peer. Run `python -m speed` in the repository."""

"""Targets of the entry points: the words of `bob bio pipeline simple`, and Dask clients."""

from bob.bio.cancelable._runtime.bob_command import reading_command

reading_command()

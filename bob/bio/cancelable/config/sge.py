"""An SGE client, set up by `bob config`."""

from bob.bio.cancelable._runtime import grid

dask_client = grid.adaptive_client("sge")

"""What the package needs of the machine: threads, Dask, grids, files and settings."""

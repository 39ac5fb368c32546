"""Play a run's tasks on Dask's workers, which return attempts and never touch the store."""

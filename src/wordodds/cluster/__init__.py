"""Training and scoring on Dask."""

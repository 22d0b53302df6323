"""Arrays, parameters and a random stream in, networks out. No files, xarray or Dask."""

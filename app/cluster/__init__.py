"""Forecasts and trials on a Dask cluster."""

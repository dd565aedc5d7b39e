"""TPC-H in Polars."""

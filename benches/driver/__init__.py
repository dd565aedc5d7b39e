"""Makes the benchmark's data, runs sparkrs and its peers on it, and compares them."""

"""A model and its data as array operations, one for each statement. Nothing here imports JAX."""

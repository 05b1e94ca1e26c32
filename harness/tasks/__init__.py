"""One module for each job that users ask for: it fits what it needs and applies the checks."""

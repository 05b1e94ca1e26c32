"""A fit: a study, sampled once, cached, and saved."""

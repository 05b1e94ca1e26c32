"""Pure functions from draws to verdicts."""

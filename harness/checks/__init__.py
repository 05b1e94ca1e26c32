"""Functions from draws to verdicts, and the baseline that one of them compares with."""

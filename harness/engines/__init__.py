"""Engines turn a job into draws. They know nothing of polls or seats."""

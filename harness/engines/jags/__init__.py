"""JAGS itself, through pyjags, one process for each chain."""

from harness.engines.jags.oracle import Oracle

__all__ = ["Oracle"]

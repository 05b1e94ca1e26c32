"""Hamiltonian Monte Carlo on the compiled model text, whitened by its sparse Hessian and checked against JAGS."""

from harness.engines.hmc.engine import HmcChains, start

__all__ = ["HmcChains", "start"]

"""The BUGS language as JAGS 4 reads it: parse, lay out, lint and compile."""

"""A Bayesian network of the probability that a controller detects a potential conflict."""

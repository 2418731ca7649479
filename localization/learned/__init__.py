"""A graph network, trained on simulated sites, that gives the posterior mean of each position."""

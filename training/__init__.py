"""Trains the estimator on simulated sites: `python -m training`."""

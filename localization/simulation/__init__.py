"""Simulated sites: the textbook ones of the papers, and random buildings with their physics."""

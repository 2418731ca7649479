"""Fits a radio model and the positions to the links, by mean-field variational inference."""

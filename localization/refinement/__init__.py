"""From a rough map to positions with error radii: the mean and spread of maps drawn from the posterior."""

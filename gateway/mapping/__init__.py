"""Decoded readings to a map, through the store and the solver. The service and a replay both drive it."""

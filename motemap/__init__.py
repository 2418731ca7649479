"""Positions of wireless sensor nodes from the RSSI that they measure of each other."""

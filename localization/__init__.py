"""Links and anchors to positions, as pure functions."""

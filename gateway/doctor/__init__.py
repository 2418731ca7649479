"""The checks of `motemap doctor`. None of them changes the store or takes a reading from a running service."""

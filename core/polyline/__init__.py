"""Straights and corners: the search for corners, and the joint fit that places them."""

"""Scored data sets: how they add up, and the files that hold them."""

"""Fog of war, on a grid in logic space."""

"""Bakes with Cycles, in a temporary scene."""

"""Curved World Builder: bend a flat level and export it for a game engine to stream."""

__version__ = "0.1.0"

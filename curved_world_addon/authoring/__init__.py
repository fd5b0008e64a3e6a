"""Helps to make a level, as arrays: generated ground, presets, loops and their seams."""

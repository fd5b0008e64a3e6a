"""Heightfields, and how they become chunks with LODs and skirts."""

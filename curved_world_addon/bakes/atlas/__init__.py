"""Lightmap UVs for any mesh, and the images over them."""

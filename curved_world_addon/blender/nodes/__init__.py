"""The Geometry Nodes back end."""

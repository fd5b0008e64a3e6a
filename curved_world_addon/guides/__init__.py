"""The geometry of what the 3D view draws over a level, as plain arrays in metres."""

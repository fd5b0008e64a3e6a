"""The ground's colour and normals, for the middle and the far distance."""

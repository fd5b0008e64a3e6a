"""What objects mean to the fog and the PVS, and the overlays that show both."""

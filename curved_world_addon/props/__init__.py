"""Props, vegetation and markers: all of a zone that is not its terrain."""

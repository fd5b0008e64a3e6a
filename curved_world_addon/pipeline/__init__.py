"""From a level to a folder of files: stages, progress and safe output."""

"""The files of an export, with a reader beside each writer."""

"""Errors that a user can act on. Each message names the cause and the cure."""


class CurvedWorldError(Exception):
    """The job failed, for a reason that the message explains."""

    exit_status = 1


class InputError(CurvedWorldError, ValueError):
    """An argument, a setting or the level cannot be built as it is."""

    exit_status = 2


class FormatError(CurvedWorldError):
    """A file of an export is missing, damaged or from a newer version."""

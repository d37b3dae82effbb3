"""The two ways in which the core stops early."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the way out."""


class Cancelled(Exception):  # noqa: N818
    """The caller asked for the work to stop."""

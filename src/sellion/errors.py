"""The one error that sellion raises for something a user gave it."""


class InputError(ValueError):
    """A file, array or option that cannot be used. The message is one line: what, and why."""

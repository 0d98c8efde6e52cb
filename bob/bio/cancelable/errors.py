"""The error that users can mend, and the limits on their input."""

MAX_FEATURES = 8192
MAX_TEMPLATE_LENGTH = 65_536
MAX_ARRAY_VALUES = 2**30
"""Most numbers that one array of a user's file may declare: two million rows of 512."""


class InputError(ValueError):
    """Bad input. Commands print the message alone, so it names the cause and the remedy."""

"""The error that users can mend."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the remedy."""

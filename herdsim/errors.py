"""The error that users can mend, and the warning that they should read."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the remedy."""


class HerdsimWarning(UserWarning):
    """Something that a user may not expect. The command line prints it as a plain line."""

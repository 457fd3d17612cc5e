"""The one exception of the package."""


class InputError(ValueError):
    """The request is at fault. The message names the cause and the mend."""

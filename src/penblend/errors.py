"""What penblend raises or warns with when the input, not the code, is at fault."""


class PenblendError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class PenblendWarning(UserWarning):
    """The call succeeded, but its result is poorer or smaller than was asked for."""


class TooManyStyles(PenblendError):
    """More rows cannot mend this, so the start of a file is enough to raise it."""


class ServerFailure(PenblendError):
    """The chat model's server is at fault, and not the text that it was sent."""

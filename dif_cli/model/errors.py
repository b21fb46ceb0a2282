"""The one error that users see."""


class DifError(ValueError):
    """Bad input or usage: where it is and what is wrong, then a line for each hint or fix."""

    def __init__(self, cause: str, *hints: str) -> None:
        super().__init__("\n".join([cause, *filter(None, hints)]))

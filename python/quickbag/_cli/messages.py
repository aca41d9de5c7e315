"""Messages on standard error."""

import sys


def print_message(message: object) -> None:
    """Print `message` as one line, with control characters escaped."""
    print("quickbag:", escape_controls(" ".join(str(message).splitlines())), file=sys.stderr)


def escape_controls(text: str) -> str:
    """Return `text` with an escape sequence for each character that is not printable."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)

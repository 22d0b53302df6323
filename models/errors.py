"""How the package reports bad input."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class InputWarning(UserWarning):
    """Input that was used after a change which the user should know of."""


def unknown(what: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    names = list(known)
    nearest = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {given!r}.{hint} Choose from: {', '.join(names)}.")

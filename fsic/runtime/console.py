"""Text for consoles that are not UTF-8, such as a pipe on Windows."""

import sys

SPELLED = {"²": "^2", "α": "alpha", "Nyström": "Nystrom"}


def printable(text: str) -> str:
    """With what standard output cannot encode spelled out, or else escaped."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for symbol, spelling in SPELLED.items():
        if symbol.encode(encoding, "ignore").decode(encoding) != symbol:
            text = text.replace(symbol, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)

"""Lines that tell a person how work is going."""

import contextlib
import sys


def in_notebook() -> bool:
    """Tell whether this is the kernel of a Jupyter or a marimo notebook."""
    if "marimo" in sys.modules and sys.modules["marimo"].running_in_notebook():
        return True
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def say(text: str, end: str = "\n") -> None:
    """Print `text` and `end` on standard error. A notebook paints that red, and gets standard output."""
    with contextlib.suppress(OSError, ValueError):  # the terminal may have gone
        print(text, end=end, file=sys.stdout if in_notebook() else sys.stderr, flush=True)

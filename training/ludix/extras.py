"""Optional libraries, and what to do when one is missing."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def needs(extra: str, failure: type[BaseException] = ImportError) -> Iterator[None]:
    """Guard the imports of an extra, so that a missing one says how to install it.

    A script passes `SystemExit` as `failure`, to end with that one line and no traceback.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        # By path: a bare name would look in a registry, where it may be somebody else's package.
        raise failure(
            f'{error.name} is not installed. In a clone of Ludix, run: pip install ".[{extra}]"'
        ) from None

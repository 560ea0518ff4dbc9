"""Optional libraries, and what to do when one is missing."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def needs(extra: str, failure: type[BaseException] = ImportError) -> Iterator[None]:
    """Around imports. A script passes `SystemExit`, to end with the one line and no traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        # By path: a bare name would look in a registry, where it may be somebody else's package.
        raise failure(
            f'{error.name} is not installed. In a clone of Ludix, run: pip install ".[{extra}]"'
        ) from None

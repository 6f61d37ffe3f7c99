"""The backends, by the names that the ``backend`` parameter takes."""

from ._engine import native
from ._engine.backend import Backend

BACKEND_NAMES = ("native", "reference")


def get_backend(name: str) -> Backend:
    """The backend of that name."""
    if name == "native":
        return native
    if name == "reference":
        from . import reference  # Few programs need its thirty modules.

        return reference
    raise ValueError(f"backend must be one of {', '.join(map(repr, BACKEND_NAMES))}, not {name!r}.")

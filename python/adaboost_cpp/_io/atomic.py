"""Writing a file so that it is either complete or left as it was."""

import errno
import os
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

_LARGE_PIECE_BYTES = 2**20
# Larger writes make Linux cache the file in large pages, which a virtual machine may have to get
# back from its host: there, 150 MB took 40 ms in writes of this size, and 360 ms in writes of 1 MB.
_WRITE_BYTES = 2**17


def _replaceable(target: Path) -> os.stat_result | None:
    """The status of the file that is there, if any. Raise unless it may be written."""
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "its folder does not exist")
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    # A rename asks only for the folder's permission. The mode counts too, as root may write all.
    may_write = os.access(target, os.W_OK, effective_ids=os.access in os.supports_effective_ids)
    if not (may_write and status.st_mode & 0o222):
        raise OSError(errno.EACCES, "it is read-only")
    return status


def _inherit(descriptor: int, earlier: os.stat_result) -> None:
    """Give the draft the group, mode and owner of the earlier file, each where it is allowed."""
    if hasattr(os, "fchown"):  # Windows has no such owners, and no mode but read-only.
        with suppress(OSError):
            os.fchown(descriptor, -1, earlier.st_gid)
        with suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(earlier.st_mode))
        with suppress(OSError):
            os.fchown(descriptor, earlier.st_uid, -1)


def write_pieces(file: BinaryIO, pieces: Iterable[Any]) -> None:
    """Write them, and have the disk start on each large one while the next is copied.

    That took a quarter off the time to write and sync 146 MB.
    """
    for piece in pieces:
        view, length = memoryview(piece), len(piece)
        file.writelines(view[at : at + _WRITE_BYTES] for at in range(0, length, _WRITE_BYTES))
        if length >= _LARGE_PIECE_BYTES and hasattr(os, "posix_fadvise"):
            with suppress(OSError):  # It is only advice, which Linux takes by writing the pages.
                begin = file.tell() - length
                os.posix_fadvise(file.fileno(), begin, length, os.POSIX_FADV_DONTNEED)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield an open draft, which takes the place of ``path`` if the block ends without an error.

    A symbolic link is followed. Every ``OSError`` names ``path``, and never the draft.
    """
    name = os.fspath(path)
    target = Path(os.path.realpath(name))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        earlier = _replaceable(target)
        # Until it has the earlier file's mode, nobody else may open the draft.
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if earlier else 0o666)) as file:
            if earlier:
                _inherit(file.fileno(), earlier)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise OSError(f"Cannot save to {name!r}: {error}.") from None
        raise OSError(error.errno, f"Cannot save ({error.strerror})", name) from None
    finally:
        with suppress(OSError):
            draft.unlink()

"""A file is replaced whole or not at all, and only where writing to it is allowed."""

import errno
import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from adaboost_cpp._io.atomic import replacing

USER, OTHER_USER, GROUP = 60_001, 60_002, 60_003
as_root = pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid() != 0, reason="Only root can act as other users."
)


@pytest.fixture
def path():
    """A file in a folder that all may write to. Only their owner can reach pytest's folders."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        path = Path(folder, "model.json")
        path.write_text("earlier")
        yield path


@contextmanager
def as_user():
    groups = os.getgroups()
    os.setgroups([GROUP])
    os.seteuid(USER)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setgroups(groups)


def write(path, error=None):
    with replacing(path) as file:
        file.write(b"later")
        if error:
            raise error


def contents(path):
    return [file.read_text() for file in path.parent.iterdir()]


def test_the_file_changes_only_at_the_end(path):
    with replacing(path) as file:
        file.write(b"later")
        file.flush()
        assert path.read_text() == "earlier"
    assert contents(path) == ["later"]


def test_a_new_file_has_the_usual_mode(path):
    write(path.with_name("new.json"))
    assert path.with_name("new.json").stat().st_mode == path.stat().st_mode


def test_a_file_marked_read_only_is_refused_even_to_root(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*model\.json"):
        write(path)
    assert contents(path) == ["earlier"]


@as_root
def test_another_users_file_is_refused_although_the_folder_may_be_written(path):
    path.chmod(0o644)
    with as_user(), pytest.raises(PermissionError, match="read-only"):
        write(path)
    assert contents(path) == ["earlier"]


@as_root
def test_root_keeps_the_owner_and_a_member_of_the_group_keeps_the_group(path):
    def access():
        status = path.stat()
        return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)

    os.chown(path, OTHER_USER, GROUP)
    path.chmod(0o660)
    write(path)
    assert access() == (OTHER_USER, GROUP, 0o660)
    with as_user():
        write(path)
    assert access() == (USER, GROUP, 0o660)


@as_root
@pytest.mark.parametrize("mode", [0o755, 0o1777], ids=["no draft", "no rename"])
def test_a_folder_that_refuses_gives_an_error_about_the_target(path, mode):
    path.chmod(0o666)
    path.parent.chmod(mode)
    with as_user(), pytest.raises(PermissionError, match=r"model\.json") as caught:
        write(path)
    assert ".tmp" not in str(caught.value)
    assert contents(path) == ["earlier"]


def test_a_full_disk_gives_an_error_about_the_target(path):
    with pytest.raises(OSError, match="No space") as caught:
        write(path, OSError(errno.ENOSPC, "No space left on device"))
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(path))
    assert contents(path) == ["earlier"]


def test_other_errors_pass_and_leave_no_draft(path):
    with pytest.raises(KeyboardInterrupt):
        write(path, KeyboardInterrupt())
    assert contents(path) == ["earlier"]


def test_a_wrong_path_is_named_with_the_cause(path):
    with pytest.raises(FileNotFoundError, match=r"folder does not exist.*below\.json"):
        write(path / "below.json")
    with pytest.raises(OSError, match=f"{path.parent.name}.*not a regular file"):
        write(path.parent)

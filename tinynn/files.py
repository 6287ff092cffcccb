"""Writing a file so that a failure, or a kill, leaves the old one in place."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

FilePath = str | os.PathLike[str]
_NO_ROOM = (errno.EFBIG, errno.ENOSPC, errno.EDQUOT)  # a write raises these without a file name
_WAITS = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds before each further try


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` when the block ends without an error.

    As with `open`, a symbolic link is followed, an existing file keeps its permissions (and its
    owner, where we may set that) and a read-only one is refused. A device, a pipe or an open
    descriptor such as /dev/fd/3 cannot be replaced, so it is written directly.

    Windows cannot replace a file that a program holds open. That is a PermissionError here.
    """
    path = os.fspath(path)
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    special = old is not None and (not stat.S_ISREG(old.st_mode) or _is_descriptor(path))
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".tinynn-{os.urandom(8).hex()}.tmp")
    try:
        if special or not os.path.basename(path):
            with open(path, "wb") as file:
                yield file
            return
        if old is not None and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        with open(draft, "xb") as file:
            if old is not None:
                _copy_access(old, file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        try:
            os.replace(draft, target)
        except PermissionError:
            if sys.platform != "win32":
                raise
            _replace_once_closed(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and (error.filename == draft or error.errno in _NO_ROOM):
            raise OSError(error.errno, error.strerror, path) from None  # the name the user knows
        raise


def _replace_once_closed(draft: str, target: str) -> None:
    """Wait for a virus scanner, or a reader of the old file, to let go. Excel never does."""
    for seconds in _WAITS:
        time.sleep(seconds)
        with suppress(PermissionError):
            os.replace(draft, target)
            return
    advice = "The file is open in another program. Close it there, or choose another name"
    raise PermissionError(errno.EACCES, advice, draft)


def _is_descriptor(path: str) -> bool:
    """Whether the path, or a link on the way from it such as /dev/stdout, is a descriptor."""
    folder = os.path.realpath(os.path.dirname(path))
    if re.fullmatch(r"/dev/fd|/proc/\d+(/task/\d+)?/fd", folder):
        return True
    return os.path.islink(path) and _is_descriptor(os.path.join(folder, os.readlink(path)))


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    if sys.platform == "win32":  # a writable file has nothing to copy
        return
    for owner in (old.st_uid, -1):  # only root may give a file away, but others may keep its group
        with suppress(OSError):
            os.fchown(descriptor, owner, old.st_gid)
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))

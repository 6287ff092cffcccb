import errno
import os
import stat
import threading

import pytest

from tinynn.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")


def write(path, content):
    with atomic_write(path) as file:
        file.write(content)


def test_the_old_content_stays_until_the_block_ends(tmp_path):
    path = tmp_path / "model"
    write(path, b"old")
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert os.listdir(tmp_path) == ["model"]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_keeps_the_old_file_and_leaves_nothing_else(tmp_path, failure):
    path = tmp_path / "model"
    write(path, b"old")
    with pytest.raises(failure), atomic_write(path) as file:
        file.write(b"half")
        raise failure
    assert path.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["model"]


def test_a_missing_folder_is_reported_under_the_given_name(tmp_path):
    path = tmp_path / "missing" / "model"
    with pytest.raises(FileNotFoundError) as caught:
        write(path, b"")
    assert caught.value.filename == str(path)


def test_a_folder_is_refused(tmp_path):
    for path in (tmp_path, f"{tmp_path}/new/"):
        with pytest.raises(OSError):
            write(path, b"")
    assert os.listdir(tmp_path) == []


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    path = tmp_path / "model"
    write(path, b"old")
    with open(path, "rb") as reader, atomic_write(path) as file:
        file.write(b"new")
        closing = threading.Timer(0.05, reader.close)
        closing.start()
    closing.join()
    assert path.read_bytes() == b"new"


@windows
def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(tmp_path):
    path = tmp_path / "model"
    write(path, b"old")
    with (
        open(path, "rb"),
        pytest.raises(PermissionError, match="open in another program") as caught,
    ):
        write(path, b"new")
    assert caught.value.filename == str(path)
    assert path.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["model"]


def test_the_null_device_takes_anything_and_stays_a_device():
    write(os.devnull, b"nothing")
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


def test_a_name_may_have_spaces_and_any_letters(tmp_path):
    path = tmp_path / "Größe 温度 1.tnn"
    write(path, b"new")
    assert path.read_bytes() == b"new"


@posix
def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    write(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@posix
def test_a_read_only_file_is_refused(tmp_path):
    if os.geteuid() == 0:
        pytest.skip("root may write anything")
    path = tmp_path / "model"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        write(path, b"new")
    assert path.read_bytes() == b"old"


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write(path, b"through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


@posix
def test_root_keeps_another_users_file_theirs(tmp_path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    path = tmp_path / "model"
    path.write_bytes(b"old")
    os.chown(path, 1234, 5678)
    write(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (1234, 5678, b"new")


@posix
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("linked", [False, True])
def test_an_open_descriptor_is_written_in_place(tmp_path, deleted, linked):
    with open(tmp_path / "model", "w+b") as file:
        path = f"/dev/fd/{file.fileno()}"
        if deleted:
            os.unlink(file.name)
        if linked:
            (tmp_path / "link").symlink_to(path)
            path = tmp_path / "link"
        before = set(os.listdir(tmp_path))
        write(path, b"new")
        file.seek(0)
        assert file.read() == b"new"
    assert set(os.listdir(tmp_path)) == before


def test_a_file_too_large_is_named_and_the_old_one_stays(tmp_path):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / "model", resource.getrlimit(resource.RLIMIT_FSIZE)
    write(path, b"old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            write(path, bytes(1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["model"])

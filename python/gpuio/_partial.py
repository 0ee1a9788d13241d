"""The hidden file that a checkpoint is until it is complete, and what killed saves leave."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import hashlib
import os
import secrets
import stat
import weakref
from pathlib import Path

_ACL = "system.posix_acl_access"
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_SHARES_LOCKS = "ext4 xfs btrfs zfs tmpfs overlay lustre gpfs nfs nfs4 ceph".split()
_NODE_LOCKS = {"localflock", "nolock", "local_lock=all", "local_lock=flock"}


def regular_file(path: str) -> os.stat_result | None:
    """None if there is nothing at the path."""
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        number = errno.EISDIR if stat.S_ISDIR(found.st_mode) else errno.EINVAL
        raise OSError(number, "a checkpoint must be a regular file", path)
    return found


def _digest(data: bytes) -> str:
    return hashlib.blake2s(data, digest_size=5).hexdigest()


def _mount(folder: str) -> tuple[str, list[str]]:
    """The type and the options of its file system."""
    number = os.stat(folder).st_dev
    for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
        if line.split()[2] == f"{os.major(number)}:{os.minor(number)}":
            kind, *_, options = line.partition(" - ")[2].split()
            return kind, options.split(",")
    return "", []


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Partial:
    """A name beside `path`, which is live while this process holds a lock.

    The lock is on a file of its own, since HDF5 and the MPI lock the data. The name tells the path
    and the running kernel.
    """

    def __init__(self, path: str) -> None:
        self._path, self._replaced, self._folder = path, regular_file(path), os.path.dirname(path)
        self._of_path = f".gpuio-{_digest(os.fsencode(os.path.basename(path)))}-"
        self._of_node = self._of_path + _digest(_BOOT_ID.read_bytes())
        self._stem = os.path.join(self._folder, f"{self._of_node}-{secrets.token_hex(6)}")
        self.name = self._stem + ".partial"
        lock = os.open(self._stem + ".lock", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        self._unlock = weakref.finalize(self, os.close, lock)
        self._unlock.atexit = False  # type: ignore[misc]
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError:  # Nothing could show that it is live, and without this file it is spared.
            os.unlink(self._stem + ".lock")

    def remove_dead_ones(self) -> None:
        names: list[str] = []
        with contextlib.suppress(PermissionError):
            names = os.listdir(self._folder)
        for name in names:
            if name.startswith(self._of_path) and name.endswith(".partial"):
                stem = os.path.join(self._folder, name.removesuffix(".partial"))
                with contextlib.suppress(OSError), open(stem + ".lock", "r+b") as lock:
                    kind, options = _mount(self._folder)
                    all_locks_show = kind in _SHARES_LOCKS and _NODE_LOCKS.isdisjoint(options)
                    if name.startswith(self._of_node) or all_locks_show:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        os.unlink(stem + ".partial")
                        os.unlink(stem + ".lock")

    def create(self) -> None:
        """In place of a file whose readers may be few, it is private until it is published."""
        Path(self.name).touch(0o600 if self._replaced else 0o666)
        if self._replaced and os.stat(self.name).st_mode & 0o077:
            with contextlib.suppress(PermissionError):  # The file system has no modes.
                os.chmod(self.name, 0o600)

    def reserve(self) -> None:
        """These file systems fill a file much faster once it has its blocks."""
        if _mount(self._folder)[0] in ("ext4", "xfs"):
            with open(self.name, "r+b") as file:
                os.posix_fallocate(file.fileno(), 0, os.path.getsize(self.name))

    def _inherit(self, old: os.stat_result) -> None:
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(self.name, owner, group)
        with contextlib.suppress(OSError):
            os.setxattr(self.name, _ACL, os.getxattr(self._path, _ACL))
        new = os.stat(self.name)
        # What the old group might do is not for another one.
        mode = stat.S_IMODE(old.st_mode) & ~(0o070 if new.st_gid != old.st_gid else 0)
        if mode != stat.S_IMODE(new.st_mode):
            os.chmod(self.name, mode)

    def publish(self, sync: bool) -> None:
        if sync:  # The MPI does not flush what h5py has written.
            _sync(self.name)
        if old := regular_file(self._path) or self._replaced:
            # Starts the writing to disk. ext4's rename does so only for blocks not yet allocated.
            with open(self.name, "rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self._inherit(old)
        os.replace(self.name, self._path)
        if sync:
            _sync(self._folder)

    def remove(self) -> None:
        for name in self.name, self._stem + ".lock":
            with contextlib.suppress(OSError):
                os.unlink(name)
        self._unlock()

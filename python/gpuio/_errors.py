"""Exceptions that name their array, keep their errno, and pass through the core as a code."""

from __future__ import annotations

import errno
import os
from typing import Any

_KINDS = (
    *(OSError, EOFError, TypeError, KeyError, IndexError, ValueError),
    *(BufferError, MemoryError, ImportError, RuntimeError),
)
_FIRST_KIND, _FIRST_ERRNO, _CORE_HAS_NO_MEMORY = -100, -200, -61
_OF_STORAGE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ESTALE)


def encoded(error: BaseException) -> tuple[int, str]:
    # A KeyError's own text is in quotes.
    text = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    if isinstance(error, OSError) and error.errno:
        return _FIRST_ERRNO - error.errno, text.removeprefix(f"[Errno {error.errno}] ")
    kind = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError)
    # The core, HDF5 and the MPI give an errno only in words.
    for number in _OF_STORAGE if kind in (OSError, RuntimeError) else ():
        if os.strerror(number) in text:
            return _FIRST_ERRNO - number, text
    return _FIRST_KIND - _KINDS.index(kind), text


def decoded(code: int, text: str) -> Exception:
    if code < _FIRST_ERRNO:
        return OSError(_FIRST_ERRNO - code, text)
    if code == _CORE_HAS_NO_MEMORY:
        return MemoryError(text)
    return (_KINDS[_FIRST_KIND - code] if code <= _FIRST_KIND else RuntimeError)(text)


def named(name: str, error: Exception) -> Exception:
    code, text = encoded(error)
    return decoded(code, f"{name}: {text}")


class naming:
    """Puts the name before the text of an exception that leaves the block."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if isinstance(error, Exception):
            raise named(self._name, error) from error

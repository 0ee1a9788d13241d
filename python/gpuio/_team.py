"""Failures that name their array, and that reach every rank."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

_T = TypeVar("_T")
_U = TypeVar("_U")

_KINDS = (
    (FileNotFoundError, PermissionError, IsADirectoryError, OSError, EOFError)
    + (TypeError, KeyError, IndexError, ValueError, BufferError, MemoryError, ImportError)
    + (RuntimeError,)
)


def _reworded(error: Exception, prefix: str) -> Exception:
    kind = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError)
    if isinstance(error, OSError) and error.errno is not None:
        return OSError(error.errno, f"{prefix}: {error.strerror}", error.filename)
    # A KeyError's own text is in quotes.
    return kind(f"{prefix}: {error.args[0] if kind is KeyError else error}")


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _reworded(error, name) from error


class Team:
    """The ranks of an mpi4py communicator, or with None this process alone."""

    def __init__(self, comm: Any) -> None:
        if comm is not None and not hasattr(comm, "Allreduce"):
            raise TypeError(f"comm is a {type(comm).__name__}, not an mpi4py communicator")
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size

    def largest(self, value: int) -> int:
        if self.comm is None:
            return value
        from mpi4py import MPI

        values = np.array([value], np.int64)
        self.comm.Allreduce(MPI.IN_PLACE, values, MPI.MAX)
        return int(values[0])

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """Collective: if the body raises on any rank, this raises on all."""
        error = None
        try:
            yield
        except Exception as caught:
            error = caught
        first = self.size - self.largest(0 if error is None else self.size - self.rank)
        if first < self.size and self.comm is not None:
            told = self.comm.bcast(error and _reworded(error, f"on rank {first}"), first)
            error = error or told
        if error is not None:
            raise error

    def decide(self, mine: _T, decision: Callable[[list[_T]], list[_U]]) -> _U:
        """Collective: the first rank turns what each rank gives into an answer for each."""
        given = [mine] if self.comm is None else self.comm.gather(mine)
        answers = []
        with self.together():
            if self.rank == 0:
                answers = decision(given)
        answer: _U = answers[0] if self.comm is None else self.comm.scatter(answers)
        return answer

"""Points a loaded library's calls at other definitions, as a preload would have. For 64-bit ELF."""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Callable, Iterator

_RTLD_DI_LINKMAP = 2
_DT_PLTRELSZ, _DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_JMPREL = 2, 5, 6, 7, 8, 23
_SYMBOL_BYTES = 24

_libc = ctypes.CDLL(None, use_errno=True)


def _words(address: int, count: int) -> list[int]:
    return list((ctypes.c_uint64 * count).from_address(address))


def _imports(library: ctypes.CDLL) -> Iterator[tuple[str, int]]:
    """Each name that the library imports, with the slot that holds its definition's address."""
    link_map = ctypes.c_void_p()
    _libc.dlinfo(ctypes.c_void_p(library._handle), _RTLD_DI_LINKMAP, ctypes.byref(link_map))
    base, _, entry = _words(link_map.value or 0, 3)
    dynamic = {}
    while (pair := _words(entry, 2))[0] != 0:
        dynamic[pair[0]] = pair[1]
        entry += 16

    def address(tag: int) -> int:
        # Some loaders add the base to these entries, and some leave them as in the file.
        return dynamic[tag] if dynamic[tag] >= base else base + dynamic[tag]

    for table, size in ((_DT_JMPREL, _DT_PLTRELSZ), (_DT_RELA, _DT_RELASZ)):
        words = _words(address(table), dynamic[size] // 8) if table in dynamic else []
        for offset, info, addend in zip(words[::3], words[1::3], words[2::3]):
            if info >> 32 != 0 and addend == 0:
                symbol = address(_DT_SYMTAB) + (info >> 32) * _SYMBOL_BYTES
                name = address(_DT_STRTAB) + ctypes.c_uint32.from_address(symbol).value
                yield ctypes.string_at(name).decode(), base + offset


def _read_only_ranges() -> list[range]:
    with open("/proc/self/maps", "rb") as maps:
        bounds = [line.split()[0].split(b"-") for line in maps if line.split()[1][:3] == b"r--"]
    return [range(int(start, 16), int(end, 16)) for start, end in bounds]


def _protect(address: int, protection: int) -> None:
    page = ctypes.c_void_p(address - address % mmap.PAGESIZE)
    if _libc.mprotect(page, ctypes.c_size_t(mmap.PAGESIZE), protection) != 0:
        raise OSError(ctypes.get_errno(), "cannot change a library's table of imports")


class Redirection:
    """Of each import for whose name `definition` gives an address. Leaving a `with` undoes it."""

    def __init__(self, library: ctypes.CDLL, definition: Callable[[str], int | None]) -> None:
        read_only = _read_only_ranges()
        self._slots = [
            (ctypes.c_uint64.from_address(at), any(at in span for span in read_only), [wanted])
            for name, at in _imports(library)
            # An empty slot is a weak import of a function that the library is to do without.
            if (wanted := definition(name)) and _words(at, 1) != [0]
        ]

    def swap(self, *_: object) -> None:
        for slot, read_only, other in self._slots:
            if read_only:
                _protect(ctypes.addressof(slot), mmap.PROT_READ | mmap.PROT_WRITE)
            slot.value, other[0] = other[0], slot.value
            if read_only:
                _protect(ctypes.addressof(slot), mmap.PROT_READ)

    __enter__ = __exit__ = swap

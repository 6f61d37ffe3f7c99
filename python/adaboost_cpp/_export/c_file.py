"""The text of a C file, and how its tables are stored.

A table is read through a macro, ``prefix_name(i)``, so the functions do not know its layout. In
double precision it is a plain array, which is fastest. In single precision it is as small as can
be: integers take only the bits that they need, and a number that recurs is stored once.
"""

from collections.abc import Iterable, Sequence
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import c_source as source

# Octal escapes end after three digits whatever follows, and "?" could begin a trigraph.
_ESCAPES = [chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in range(256)]
_NUMBERS_PER_LINE, _INTEGERS_PER_LINE = 4, 24


def utf8(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"to_c cannot write {text!r}: a NUL would end the C string.")
    return text.encode()


def _width(largest: int) -> int:
    return max(int(largest).bit_length(), 1)


def _packed(values: NDArray[Any], width: int) -> NDArray[np.uint8]:
    """The low ``width`` bits of each value, end to end, with the lowest bit first."""
    octets = values.astype("<u4").view(np.uint8).reshape(-1, 4)
    return np.packbits(np.unpackbits(octets, 1, width, "little"), bitorder="little")


class CFile:
    """The text so far. The user's words enter only as string literals and as tables of bytes."""

    def __init__(self, prefix: str, dtype: np.dtype[Any]) -> None:
        self.is_single = bool(dtype == np.float32)
        self._prefix, self.dtype = prefix, dtype
        self._parts: list[str] = []
        self._table_bytes = 0
        self._words = {
            "p": prefix,
            "P": prefix.upper(),
            "real": "float" if self.is_single else "double",
            "f": "f" if self.is_single else "",
            "huge": "1e30f" if self.is_single else "1e300",
        }
        self.code(source.HEADER, source.COMPACT_TABLES if self.is_single else source.WIDE_DOUBLE)

    def code(self, *templates: str) -> None:
        self._parts += [Template(template).substitute(self._words) for template in templates]

    def define(self, **counts: int) -> None:
        self.code("".join(f"#define ${{P}}_{name} {count}\n" for name, count in counts.items()))

    def _literals(self, values: ArrayLike) -> list[str]:
        numbers = np.ravel(values).astype(self.dtype)
        # Nine digits are enough for any float32, and "#" keeps the point.
        literals = list(map("{:#.9g}f".format if self.is_single else repr, numbers.tolist()))
        for at in np.flatnonzero(~np.isfinite(numbers)).tolist():
            name = "NAN" if np.isnan(numbers[at]) else "INFINITY"
            literals[at] = f"{'-' if numbers[at] < 0 else ''}{self._words['P']}_{name}"
        return literals

    def _array(self, declaration: str, items: Sequence[str], per_line: int) -> str:
        items = items or ["0"]  # C has no empty arrays
        lines = (",".join(items[i : i + per_line]) for i in range(0, len(items), per_line))
        return f"{declaration} = {{\n  " + ",\n  ".join(lines) + "\n};\n"

    def _table(self, name: str, kind: str, values: NDArray[Any], reader: str) -> None:
        """``reader`` is the entry ``i``, in terms of ``$table``."""
        table = f"{self._prefix}_{name}_table"
        place = f" {self._words['P']}_FLASH" if self.is_single else ""
        if values.dtype.kind == "f":
            items, per_line = self._literals(values), _NUMBERS_PER_LINE
        else:
            items, per_line = list(map(str, values.tolist())), _INTEGERS_PER_LINE
        array = self._array(f"static const {kind} {table}[]{place}", items, per_line)
        entry = Template(reader).substitute(self._words, table=table)
        self._parts.append(f"{array}#define {self._prefix}_{name}(i) {entry}\n")
        self._table_bytes += values.nbytes

    def integers(self, **tables: ArrayLike) -> None:
        """Tables of integers that are not negative. Each is read as a long."""
        for name, table in tables.items():
            values = np.ravel(table).astype(np.int64)
            width = _width(values.max(initial=0))
            if self.is_single:
                reader = f"${{p}}_bits($table, {width}, i)"
                self._table(name, "unsigned char", _packed(values, width), reader)
            else:
                kind = "char" if width <= 8 else "short" if width <= 16 else "long"
                self._table(name, f"unsigned {kind}", values, "((long)$table[i])")

    def numbers(self, **tables: NDArray[Any]) -> None:
        for name, table in tables.items():
            values = table.ravel().astype(self.dtype)
            if not self.is_single:
                self._table(name, "double", values, "$table[i]")
                continue
            shared, which = np.unique(values, return_inverse=True)
            index = "(i)"
            if 8 * shared.nbytes + len(values) * _width(len(shared) - 1) < 8 * values.nbytes:
                self.integers(**{f"{name}_index": which})
                values, index = shared, f"${{p}}_{name}_index(i)"
            self._table(name, "float", values, f"${{p}}_number($table + {index})")

    def constant(self, name: str, value: float) -> None:
        self.code(f"#define ${{p}}_{name} ({self._literals(value)[0]})\n")

    def names(self, name: str, texts: Iterable[Any]) -> None:
        """A public array of strings. Each is an object of its own, which a linker can leave out."""
        name = f"{self._prefix}_{name}"
        literals = ["".join(_ESCAPES[byte] for byte in utf8(str(text))) for text in texts]
        items = {f"{name}_{index}": literal for index, literal in enumerate(literals)}
        self._parts.append(
            "".join(f'static const char {item}[] = "{text}";\n' for item, text in items.items())
            + f"extern const char *const {name}[];\n"  # C++ would keep a constant private.
            + self._array(f"const char *const {name}[]", list(items), 1)
        )

    def finish(self) -> str:
        if self.is_single:
            self.code(source.FITS_AVR % self._table_bytes)
        self.code(source.FOOTER)
        return "\n".join(self._parts)

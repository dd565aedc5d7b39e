"""Prints what pyarrow reads from each Parquet file of a corpus: `scripts/python parquet_digests.py CORPUS`.

The lines are tests/api/parquet_corpus.txt, and tests/api/parquet_corpus.rs spells values in the same way.
"""

import math
import struct
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# pyarrow refuses or misreads these, so the tests hold their values.
APART = ("incorrect_map_schema", "int96_from_spark", "before_1582")


def spell(value: pa.Scalar) -> str:
    """A value as text that does not depend on how it is stored."""
    kind = value.type
    if not value.is_valid:
        return "null"
    if pa.types.is_struct(kind):
        return "(" + "".join(spell(value[index]) + "," for index in range(kind.num_fields)) + ")"
    if pa.types.is_nested(kind):
        return "[" + "".join(spell(item) + "," for item in value.values) + "]"
    if pa.types.is_timestamp(kind):
        return str(value.value * {"ms": 10**6, "us": 10**3, "ns": 1}[kind.unit] // 1000)
    if pa.types.is_date(kind):
        return str(value.value)
    if pa.types.is_decimal(kind):
        return str(int(value.as_py().scaleb(kind.scale)))
    if pa.types.is_floating(kind):
        number = float(value.as_py())
        return "nan" if math.isnan(number) else struct.pack(">d", number).hex()
    plain = value.as_py()
    plain = plain.encode() if isinstance(plain, str) else plain
    return "x" + plain.hex() if isinstance(plain, bytes) else str(int(plain))


def fnv(text: str) -> int:
    """The 64-bit FNV-1a hash."""
    digest = 0xCBF29CE484222325
    for byte in text.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return digest


def main() -> None:
    corpus = Path(sys.argv[1])
    for path in sorted(corpus.rglob("*.parquet")):
        if path.is_file() and not path.name.startswith(APART):
            file = pq.ParquetFile(path)
            table = file.read_row_groups(range(file.num_row_groups))
            text = "".join(spell(value) + "," for column in table.columns for value in column)
            print(f"{path.relative_to(corpus)} {table.num_rows} {fnv(text):016x}")


if __name__ == "__main__":
    main()

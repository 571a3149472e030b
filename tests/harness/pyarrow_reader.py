"""Runs under pyarrow's own Python: prints what it reads in each Parquet file, as JSON.

Values are spelled as in warehouse.py. It fails if a page's checksum or a chunk's statistics are
wrong.
"""

import json
import sys
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

NAMES = {"int32": "INT", "int64": "BIGINT", "float": "FLOAT", "double": "DOUBLE",
         "date32[day]": "DATE", "timestamp[us, tz=UTC]": "TIMESTAMP",
         "timestamp[us]": "TIMESTAMP_NTZ", "string": "STRING", "binary": "BINARY"}
BOUND_SIZE = 64


def type_name(kind: Any) -> str:
    return NAMES.get(str(kind)) or f"DECIMAL({kind.precision},{kind.scale})"


def values_of(column: Any) -> Any:
    """Python's dates lack the year 0."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if pa.types.is_date(column.type) else pa.int64())
    return [value.encode() if isinstance(value, str) else value for value in column.to_pylist()]


def check_statistics(chunk: Any, kind: Any, values: list[Any]) -> None:
    found, present = chunk.statistics, [value for value in values if value is not None]
    assert chunk.compression == "ZSTD" and found.null_count == len(values) - len(present)
    if present and isinstance(present[0], bytes) and len(max(present)) > BOUND_SIZE:
        assert max(present) < found.max_raw and len(found.max_raw) <= BOUND_SIZE + 1
        assert found.max is not None  # a string's must decode
    elif present:
        assert max(present) == (found.max if pa.types.is_decimal(kind) else found.max_raw)
    if present and isinstance(present[0], bytes) and len(min(present)) > BOUND_SIZE:
        assert min(present).startswith(found.min_raw) and found.min
    elif present:
        assert min(present) == (found.min if pa.types.is_decimal(kind) else found.min_raw)


def read(path: str) -> dict[str, Any]:
    file = pq.ParquetFile(path, page_checksum_verification=True)
    rows: list[tuple[Any, ...]] = []
    groups = []
    for number in range(file.num_row_groups):
        table, described = file.read_row_group(number), file.metadata.row_group(number)
        table.validate(full=True)
        columns = [values_of(column) for column in table.columns]
        chunks = [described.column(index) for index in range(len(columns))]
        for chunk, kind, values in zip(chunks, table.schema.types, columns):
            check_statistics(chunk, kind, values)
        rows += zip(*columns)
        groups.append({"rows": described.num_rows, "encodings": {
            chunk.path_in_schema: max(set(chunk.encodings) - {"RLE"}) for chunk in chunks}})
    assert len(rows) == file.metadata.num_rows
    return {"types": {field.name: type_name(field.type) for field in file.schema_arrow},
            "rows": rows, "groups": groups}


if __name__ == "__main__":
    print(json.dumps([read(path) for path in sys.argv[1:]],
                     default=lambda value: value.hex() if isinstance(value, bytes) else str(value)))

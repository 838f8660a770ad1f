"""The tables that a finished run leaves beside its trials."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sbl_experiments.experiments.store import FORMAT_VERSION
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import cannot_write, write_atomically

_DERIVED_FILES = ("summary.parquet", "summary.csv", "summary.tex", "claims.parquet", "claims.csv")


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    """As parquet, and as CSV for spreadsheets."""
    table.attrs["format_version"] = FORMAT_VERSION
    write_atomically(folder / f"{name}.parquet", table.to_parquet(index=False))
    inert = table.map(_inert).rename(columns=_inert)
    write_atomically(folder / f"{name}.csv", inert.to_csv(index=False).encode())


def remove_tables(folder: Path) -> None:
    """For when they no longer describe the trials."""
    for name in _DERIVED_FILES:
        try:
            (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise cannot_write(folder / name, error) from None


def saved_table(folder: Path, name: str) -> pd.DataFrame | None:
    """What `write_table` wrote, if it did."""
    path = folder / f"{name}.parquet"
    try:
        return pd.read_parquet(path) if path.exists() else None
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"{path} is damaged; run the config again") from None


def _inert(value: Any) -> Any:
    """Spreadsheets run text that starts like a formula; after an apostrophe it stays text."""
    return "'" + value if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value

"""Opens a file as a grid of cells, or as an array."""

import csv
import gzip
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs import checks
from bandit_envs.data.reading import MAX_BYTES, Reading, check_size

DAMAGE = EOFError, csv.Error, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile
FOREIGN = {
    ".xls": "an old Excel workbook. Save it as xlsx, or pass on what pandas.read_excel gives",
    ".ods": "an OpenDocument workbook. Save it as xlsx or CSV",
    ".mat": "a MATLAB file. Load it with scipy.io.loadmat, and pass on the array",
    ".npz": "an archive of arrays. Load it with numpy.load, and pass on one of them",
    ".json": "JSON. Load it with pandas.read_json, and pass on the DataFrame",
    ".zip": "an archive. Unpack it, and read the table inside",
}


def open_file(path: Path, reading: Reading) -> Any:
    """A `Grid`, a DataFrame or an array. Each library is slow to import, so only one is."""
    suffix = path.suffix.lower()
    checks.whole("its size in bytes", path.stat().st_size, 0, MAX_BYTES)
    if suffix in FOREIGN:
        raise ValueError(f"{suffix} files are not read. This is {FOREIGN[suffix]}.")
    try:
        if suffix == ".npy":
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            check_size(len(np.atleast_1d(array)), array[:1].size if array.ndim else 1)
            return array
        if suffix in (".parquet", ".pq"):
            return read_parquet(path)
        if suffix in (".xlsx", ".xlsm"):
            from bandit_envs.data.files.workbook import read_workbook

            return read_workbook(path, reading)
        from bandit_envs.data.files.text import read_text

        return read_text(path, reading)
    except DAMAGE as error:
        raise ValueError(f"it is damaged, or is not what its name says ({error}).") from error


def read_parquet(path: Path) -> Any:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return file.read(use_pandas_metadata=True).to_pandas()

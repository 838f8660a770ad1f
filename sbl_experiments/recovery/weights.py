"""Trained weights, and their file: an .npz archive of plain arrays, with no pickle.

`header` is JSON text that holds `format_version` and the training `recipe`. Each of a layer's arrays is stacked over
the layers, under its own name. `matrix`, if present, is the one matrix that the network is tied to, with unit columns.
"""

import io
import json
import zipfile
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from sbl_experiments.recovery.networks import Tensors
from sbl_experiments.recovery.recipe import MAX_WEIGHTS, Recipe
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class Weights:
    """A trained network."""

    recipe: Recipe
    layers: list[Tensors]
    matrix: np.ndarray | None
    fingerprint: str = field(default="", compare=False)  # of the file that it was read from

    def save(self, path: Path) -> None:
        """In single precision."""
        arrays = {name: np.stack([layer[name] for layer in self.layers]) for name in self.layers[0]}
        arrays |= {} if self.matrix is None else {"matrix": self.matrix}
        header = json.dumps({"format_version": FORMAT_VERSION, "recipe": self.recipe.model_dump(mode="json")})
        content = io.BytesIO()
        singles: Tensors = {name: values.astype(np.float32) for name, values in arrays.items()}
        np.savez(content, header=header, **singles)
        write_atomically(path, content.getvalue())

    @staticmethod
    def load(path: Path) -> "Weights":
        """Read and check a file. It is read again only if it has changed."""
        try:
            status = path.stat()
            return _read(path.absolute(), status.st_mtime_ns, status.st_size)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; give a file that `sblx train` wrote") from None


@lru_cache(maxsize=64)
def _read(path: Path, *version: int) -> Weights:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 8 * MAX_WEIGHTS:
                raise ValueError("it is too large")
        with np.load(path) as archive:
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
        if header["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is version {header['format_version']}, and this reads {FORMAT_VERSION}")
        recipe, matrix = Recipe.parse(header["recipe"]), arrays.pop("matrix", None)
        _check_arrays(recipe, arrays, matrix)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} holds no usable weights ({error}); write them again with `sblx train`") from None
    layers = [{name: values[number] for name, values in arrays.items()} for number in range(recipe.layers)]
    return Weights(recipe, layers, matrix, digest(path.read_bytes()))


def _check_arrays(recipe: Recipe, arrays: Tensors, matrix: np.ndarray | None) -> None:
    first = recipe.scenario[0]
    stand_in = Dictionary(np.ones((1, first.columns)))
    layer = recipe.architecture.initial_weights(np.random.default_rng(0), stand_in, first.vectors)
    expected = {name: (recipe.layers, *values.shape) for name, values in layer.items()}
    if matrix is not None:
        arrays, expected["matrix"] = arrays | {"matrix": matrix}, (first.rows, first.columns)
    if {name: values.shape for name, values in arrays.items()} != expected:
        raise ValueError("its arrays do not fit its header")
    if not all(values.dtype == np.float32 and np.isfinite(values).all() for values in arrays.values()):
        raise ValueError("its arrays are not all finite single-precision numbers")

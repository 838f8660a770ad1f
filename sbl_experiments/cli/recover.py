"""`sblx recover`."""

import io
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically

if TYPE_CHECKING:
    from sbl_experiments.recovery.recover import Recovery

_OUTPUTS = (".npy", ".csv", ".npz", ".mat")
_LINES_SHOWN = 40


def recover(
    a: Annotated[Path, typer.Argument(metavar="A", help="The M x N matrix (.npy, .npz, .mat, .mtx, .csv, .txt).")],
    y: Annotated[Path, typer.Argument(metavar="Y", help="The M measurements, or M x L for several vectors.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="See `sblx methods`.")] = "sbl-blind",
    noise: Annotated[
        float | None, typer.Option(metavar="VARIANCE", help="Of an entry of Y. By default it is estimated.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Another option of the method; may be repeated.")
    ] = None,
    a_variable: Annotated[str | None, typer.Option(metavar="NAME", help="A's name in a .mat or .npz file.")] = None,
    y_variable: Annotated[str | None, typer.Option(metavar="NAME", help="Y's name in a .mat or .npz file.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write x (.npy, .csv), or the whole answer (.npz, .mat).")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find a sparse x with Y = A x + noise, from your own files. One file that holds A and y may be given twice."""
    from sbl_experiments.recovery.recover import recover as solve

    options = _options(option or []) | ({} if noise is None else {"noise": noise})
    if out and out.suffix.lower() not in _OUTPUTS:
        raise InputError(f"--out: got {out}; the name must end in {', '.join(_OUTPUTS)}")
    if out and any(_is_same(out, path) for path in (a, y)):
        raise InputError(f"--out: {out} is an input, which would be lost; choose another name")
    if _is_same(a, y):
        a_variable, y_variable = a_variable or "A", y_variable or "y"
    notes: list[str] = []
    matrix, data = _read(a, a_variable, "--a-variable", notes), _read(y, y_variable, "--y-variable", notes)
    data = data.toarray().squeeze() if hasattr(data, "toarray") else data
    if matrix.ndim != 2 or data.ndim not in (1, 2) or matrix.shape[0] not in data.shape:
        shapes = [" x ".join(map(str, array.shape)) or "1" for array in (matrix, data)]
        raise InputError(
            f"{a} holds {shapes[0]} numbers and {y} holds {shapes[1]}; give A as M x N, then Y as M or M x L"
        )
    if len(data) != matrix.shape[0]:
        data = data.T
        notes.append(f"Each row of {y} was taken for one vector.")
    try:
        found = solve(matrix, data, method=method, **options)
    except InputError as error:
        raise InputError(
            f"{error} (a is {a}, and y is {y})" if str(error)[:2] in ("a ", "a[", "y ", "y[") else error
        ) from None
    if not found.converged:
        notes.append(f"{method} had not converged after {found.iterations} steps; see --option max_iter=N.")
    if out:
        write_atomically(out, _encoded(found, out.suffix.lower()))
        notes.append(f"Wrote {out}")
    entries = _entries(found)
    if as_json:
        summary = {"method": method, "length": len(found.x), "entries": entries, "notes": notes}
        print(json.dumps(summary | _scalars(found), default=lambda number: [number.real, number.imag]))
    else:
        print("\n".join([*_table(found, entries, f"{matrix.shape[0]} x {matrix.shape[1]}, by {method}"), *notes]))


def _is_same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _options(pairs: list[str]) -> dict[str, Any]:
    for pair in pairs:
        if "=" not in pair or pair.startswith(("a=", "y=", "method=")):
            raise InputError(f"--option: got {pair!r}; give one of the method's own options, such as max_iter=500")
    return {key.strip().replace("-", "_"): value for key, _, value in (pair.partition("=") for pair in pairs)}


def _read(path: Path, variable: str | None, flag: str, notes: list[str]) -> Any:
    from sbl_experiments.recordings.sparse_matrices import read_dense_or_sparse

    try:
        array = read_dense_or_sparse(path, variable, notes)
    except InputError as error:
        cause = str(error).replace("`variable`", flag)
        raise InputError(f"{cause} ({flag} names it)" if "unknown variable" in cause else cause) from None
    notes[:] = [note.replace("`variable`", flag) for note in notes]
    return array


def _scalars(found: "Recovery") -> dict[str, Any]:
    return {"noise_variance": found.noise_variance, "converged": found.converged, "iterations": found.iterations}


def _entries(found: "Recovery") -> list[dict[str, Any]]:
    """Those in the support, in order. With several vectors, each value is a list."""
    fields = {"x": found.x, "std": found.std, "probability": found.probability}
    indices = sorted(set(found.support.nonzero()[0].tolist()))
    return [
        {"index": index} | {name: values[index].tolist() for name, values in fields.items() if values is not None}
        for index in indices
    ]


def _table(found: "Recovery", entries: list[dict[str, Any]], what: str) -> list[str]:
    def size(value: Any) -> Any:
        return math.hypot(*map(abs, value)) / math.sqrt(len(value)) if isinstance(value, list) else value

    lines = [f"{len(entries) or 'No'} non-zero{'' if len(entries) == 1 else 's'} for {what}"]
    if found.noise_variance is not None:
        lines.append(f"Noise variance: {found.noise_variance:.3g}")
    if not entries:
        return lines
    if found.x.ndim == 2:
        lines.append(f"Values are root mean squares over the {found.x.shape[1]} vectors.")
    shown = sorted(entries, key=lambda entry: -abs(size(entry["x"])))[:_LINES_SHOWN]
    forms = {"index": (12, "d"), "x": (24, ".6g"), "std": (11, ".2g"), "probability": (13, ".2f")}
    lines += ["", "".join(f"{'index from 0' if name == 'index' else name:>{forms[name][0]}}" for name in shown[0])]
    for entry in sorted(shown, key=lambda entry: entry["index"]):
        lines.append("".join(f"{size(value):>{forms[name][0]}{forms[name][1]}}" for name, value in entry.items()))
    if len(shown) < len(entries):
        lines.append(f"These are the {len(shown)} largest; --out and --json give all.")
    return lines


def _encoded(found: "Recovery", suffix: str) -> bytes:
    import numpy as np

    if suffix == ".csv":
        rows = found.x.reshape(len(found.x), -1).tolist()
        return "".join(",".join(repr(value).strip("()") for value in row) + "\n" for row in rows).encode()
    content = io.BytesIO()
    fields: dict[str, Any] = {"x": found.x, "std": found.std, "probability": found.probability} | _scalars(found)
    fields = {name: value for name, value in fields.items() if value is not None} | {"format_version": 1}
    if suffix == ".npy":
        np.save(content, found.x)
    elif suffix == ".npz":
        np.savez(content, **fields)
    else:
        from scipy.io import savemat

        savemat(content, fields, oned_as="column")
    return content.getvalue()

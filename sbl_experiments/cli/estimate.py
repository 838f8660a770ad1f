"""`sblx estimate`."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbl_experiments.support.errors import InputError, as_flags
from sbl_experiments.support.files import write_atomically

if TYPE_CHECKING:
    from sbl_experiments.locating.report import Report

Pair = tuple[float, float] | None
_SKETCH_COLUMNS, _SKETCH_ROWS, _SKETCH_DB = 72, 6, 18


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def estimate(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="Sound (.wav, .flac and others), SigMF, raw samples, or an array (.npy, .npz, .mat, .csv). "
            "The channels of several files follow each other in the order given.",
        ),
    ],
    sources: Annotated[int | None, _option("K", "The number of sources. By default they are counted.")] = None,
    method: Annotated[
        str | None, _option("NAME", "See `sblx methods`. By default sbl-robust for snapshots, and onset for sound.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[Path | None, _option("PNG", "Draw the picture here (.png, .pdf or .svg).")] = None,
    sector: Annotated[Pair, _option("LOW HIGH", "Report only sources in these degrees; settles aliases.")] = None,
    channels: Annotated[str | None, _option("0,1,2,3", "The channels to use, from 0; also as 12-19.")] = None,
    spacing: Annotated[
        float | None, _option("WAVELENGTHS", "Of a uniform line. For snapshots, 0.5 by default.")
    ] = None,
    spacing_m: Annotated[float | None, _option("METRES", "Of a uniform line.")] = None,
    positions_m: Annotated[
        Path | None, _option("FILE", "One sensor a line: x, x,y or x,y,z in metres, or columns headed lat and lon.")
    ] = None,
    near_field: Annotated[bool, typer.Option("--near-field", help="Find each source's range too.")] = False,
    in_plane: Annotated[bool, typer.Option("--in-plane", help="The sources are known to have elevation 0.")] = False,
    frequency_hz: Annotated[float | None, _option("F", "Of the snapshots, or the one to take from sound.")] = None,
    band_hz: Annotated[
        Pair,
        _option("LOW HIGH", "The band to use. For sound it is chosen by default; for IQ it may count from the centre."),
    ] = None,
    speed: Annotated[
        float | None, _option("M_PER_S", "Of the waves. By default 343, or that of light above 200 kHz.")
    ] = None,
    calibration: Annotated[
        list[Path] | None,
        _option(
            "FILE",
            "A table of the channels' gains and phases, or a recording of one signal. Repeat it for a file a channel.",
        ),
    ] = None,
    calibration_angle: Annotated[
        str | None,
        _option(
            "DEG[,DEG]", "The angle (and elevation) of that signal's source, unless it was fed to all channels alike."
        ),
    ] = None,
    variable: Annotated[str | None, _option("NAME", "The array to read from a .mat or .npz file.")] = None,
    sensor_axis: Annotated[
        str | None, _option("rows|columns|0|1|2", "The axis of the array that counts the sensors.")
    ] = None,
    covariance: Annotated[bool, typer.Option("--covariance", help="The matrix is X X^H / L, not snapshots.")] = False,
    snapshots: Annotated[int | None, _option("L", "How many snapshots the covariance averages.")] = None,
    iq_type: Annotated[
        str | None, _option("TYPE", "Of raw IQ: cf32, cf64, cs32, cs16, cs8 or cu8. By default the files' ending.")
    ] = None,
    pcm_type: Annotated[str | None, _option("TYPE", "Of raw sound: s16, s24, s32, f32, f64, s8 or u8.")] = None,
    interleaved: Annotated[int | None, _option("N", "How many channels take turns in each raw file.")] = None,
    iq_pairs: Annotated[bool, typer.Option("--iq-pairs", help="Real channels are I, Q, I, Q of a radio.")] = False,
    dc: Annotated[
        str | None,
        _option("remove|keep", "Each channel's mean. By default removed from IQ streams, and kept in arrays."),
    ] = None,
    rate_hz: Annotated[float | None, _option("F", "Samples a second, for a file that does not say.")] = None,
    window: Annotated[
        float | None,
        _option("SECONDS", "Also estimate window by window; draw bearing against time and write its table."),
    ] = None,
    table: Annotated[
        Path | None, _option("CSV", "Write the windows' table here; by default NAME-bearings.csv.")
    ] = None,
) -> None:
    """Find the directions of the sources in your own recording."""
    from numpy.linalg import LinAlgError

    from sbl_experiments.locating.locate import locate
    from sbl_experiments.recordings.request import Request

    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--plot: got {plot}; a figure's name must end in .png, .pdf or .svg")
    if window:
        plot = plot or Path(f"{files[0].stem}-bearings.png")
        table = table or plot.with_name(f"{plot.stem.removesuffix('-bearings')}-bearings.csv")
    elif table:
        raise InputError("--table holds bearings against time; give --window too")
    outputs = [path for path in (plot, table) if path]
    _check_outputs(outputs, [*files, *(calibration or []), *([positions_m] if positions_m else [])])
    # The options that `locate` takes reach it by name.
    options = {name: context.params[name] for name in Request.model_fields if context.params[name] not in ((), [])}
    try:
        report = locate(files, **options)
    except InputError as error:
        raise InputError(as_flags(str(error), context.params)) from None
    except (FloatingPointError, LinAlgError) as error:
        print(f"error: {method or 'the method'} failed on {files[0]}: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
    report = replace(report, notes=tuple(as_flags(note, context.params) for note in report.notes))
    if table:
        write_atomically(table, report.as_csv().encode())
    if plot:
        from sbl_experiments.figures import bearings, output

        output.save(lambda: bearings.draw(report), [plot])
    written = list(map(str, outputs))
    print(report.as_json(written) if as_json else "\n".join(_lines(report, written)))


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    for output in outputs:
        is_input = output.exists() and any(path.exists() and output.samefile(path) for path in inputs)
        if is_input or output.suffix.startswith(".sigmf"):
            raise InputError(f"{output} is an input, and would be overwritten; choose another --plot or --table")
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise InputError("--plot and --table name the same file; give each its own")


def _lines(report: "Report", written: list[str]) -> list[str]:
    count = len(report.points)
    heading = f"{count or 'No'} source{'s' if count > 1 else ''}{' (counted)' if report.counted else ''}"
    lines = [f"{report.name}: {report.description}", f"Angles: {report.convention}", ""]
    lines.append(f"{heading}, by {report.method}" + (f"; fit {report.fit:.2f}" if math.isfinite(report.fit) else ""))
    columns = [("angle", report.angles_deg, ".2f"), ("std", report.std_deg, ".2g"), ("power", report.powers, ".3g")]
    if report.elevations_deg is not None:
        columns += [("elevation", report.elevations_deg, ".1f"), ("std", report.point_std[:, 1], ".2g")]
    if report.ranges is not None:
        columns += [("range", report.ranges, ".4g"), ("std", report.point_std[:, -1], ".2g")]
    if count:
        lines.append("".join(f"{name:>10}" for name, _, _ in columns))
    for at, aliases in enumerate(report.alias_points):
        row = "".join(
            f"{'-' if math.isnan(values[at]) else format(values[at], form):>10}" for _, values, form in columns
        )
        row += "  not significant" if report.doubted[at] else ""
        others = [
            f"{point[0]:.2f}" + (f" at elevation {point[1]:.1f}" if report.space.elevation else "") for point in aliases
        ]
        lines.append(row + (f"  aliases, which fit as well: {', '.join(others)}" if others else ""))
    lines += ["", *_sketch(report)]
    closing = [*report.notes, *(f"Wrote {path}" for path in written)]
    return lines + (["", *closing] if closing else [])


def _sketch(report: "Report") -> list[str]:
    """The spectrum in characters."""
    import numpy as np

    low, span = (-90, 180) if report.space.broadside else (0, 360)
    grid, spectrum = report.profile
    levels = 10 * np.log10(np.maximum(spectrum / (spectrum.max() or 1), 10 ** (-_SKETCH_DB / 10)))
    heights = np.interp(np.linspace(low, low + span, _SKETCH_COLUMNS + 1), grid, levels)
    np.maximum.at(heights, np.rint((grid - low) / span * _SKETCH_COLUMNS).astype(int), levels)
    step = _SKETCH_DB // _SKETCH_ROWS
    rows = [
        f"{top:>3} dB |" + "".join(np.where(heights > top - step + 1e-6, "#", " ")).rstrip()
        for top in range(0, -_SKETCH_DB, -step)
    ]
    width = _SKETCH_COLUMNS // 6
    labels = "".join(f"{low + span * tick // 6:^{width}}" for tick in range(7))
    return [*rows, " " * 8 + ("+" + "-" * (width - 1)) * 6 + "+", (" " * (9 - width // 2) + labels).rstrip()]

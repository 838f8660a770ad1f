"""`sblx estimate`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically

if TYPE_CHECKING:
    from sbl_experiments.recordings.report import Report

Pair = tuple[float, float] | None
_SKETCH_COLUMNS, _SKETCH_ROWS, _SKETCH_DB = 72, 6, 18


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def estimate(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="Complex snapshots (.npy, .npz, .mat, .csv, raw IQ) or audio (.wav, .flac). "
            "Several files are one channel each, in the order given.",
        ),
    ],
    sources: Annotated[int | None, _option("K", "The number of sources. By default they are counted.")] = None,
    method: Annotated[
        str | None, _option("NAME", "See `sblx methods`. By default sbl-gridless for snapshots, and onset for audio.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[Path | None, _option("PNG", "Draw the picture here (.png, .pdf or .svg).")] = None,
    sector: Annotated[Pair, _option("LOW HIGH", "Report only sources in these degrees; settles aliases.")] = None,
    channels: Annotated[str | None, _option("0,1,2,3", "The channels to use, from 0; also as 12-19.")] = None,
    spacing: Annotated[
        float | None, _option("WAVELENGTHS", "Of a uniform line. For snapshots, 0.5 by default.")
    ] = None,
    spacing_m: Annotated[float | None, _option("METRES", "Of a uniform line.")] = None,
    positions_m: Annotated[Path | None, _option("FILE", "One sensor a line: x or x,y in metres.")] = None,
    frequency_hz: Annotated[float | None, _option("F", "Of the snapshots, or the one to take from audio.")] = None,
    band_hz: Annotated[Pair, _option("LOW HIGH", "Of audio. By default from the array and the sample rate.")] = None,
    speed: Annotated[float | None, _option("M_PER_S", "Of the waves; 343 by default.")] = None,
    variable: Annotated[str | None, _option("NAME", "The array to read from a .mat or .npz file.")] = None,
    sensor_axis: Annotated[str | None, _option("rows|columns", "Which side of the matrix counts the sensors.")] = None,
    covariance: Annotated[bool, typer.Option("--covariance", help="The matrix is X X^H / L, not snapshots.")] = False,
    snapshots: Annotated[int | None, _option("L", "How many snapshots the covariance averages.")] = None,
    iq_type: Annotated[
        str | None, _option("TYPE", "Of raw samples: cf32, cf64, cs32, cs16, cs8 or cu8. By default the files' ending.")
    ] = None,
    window: Annotated[
        float | None,
        _option("SECONDS", "Also estimate window by window; draw bearing against time and write its table."),
    ] = None,
    rate_hz: Annotated[float | None, _option("F", "Snapshots a second, for --window.")] = None,
    table: Annotated[
        Path | None, _option("CSV", "Write the windows' table here; by default NAME-bearings.csv.")
    ] = None,
) -> None:
    """Find the directions of the sources in your own snapshots or audio."""
    from numpy.linalg import LinAlgError

    from sbl_experiments.recordings.locate import locate
    from sbl_experiments.recordings.request import Request, parse_axis, parse_channels

    request = Request(
        files=tuple(files),
        sources=sources,
        method=method,
        sector=sector,
        channels=parse_channels(channels),
        spacing=spacing,
        spacing_m=spacing_m,
        positions_m=positions_m,
        frequency_hz=frequency_hz,
        band_hz=band_hz,
        speed=speed,
        variable=variable,
        sensor_axis=parse_axis(sensor_axis),
        covariance=covariance,
        snapshots=snapshots,
        iq_type=iq_type,
        rate_hz=rate_hz,
        window=window,
    )
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--plot: got {plot}; a figure's name must end in .png, .pdf or .svg")
    if window:
        plot = plot or Path(f"{files[0].stem}-bearings.png")
        table = table or plot.with_name(f"{plot.stem.removesuffix('-bearings')}-bearings.csv")
    elif table:
        raise InputError("--table holds bearings against time; give --window too")
    outputs = [path for path in (plot, table) if path]
    request.check_outputs(outputs)
    try:
        report = locate(request)
    except (FloatingPointError, LinAlgError) as error:
        print(f"error: {method or 'the method'} failed on {request.name}: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
    if table:
        write_atomically(table, report.as_csv().encode())
    if plot:
        from sbl_experiments.figures import bearings, output

        output.save(lambda: bearings.draw(report), [plot])
    written = list(map(str, outputs))
    print(report.as_json(written) if as_json else "\n".join(_lines(report, written)))


def _lines(report: "Report", written: list[str]) -> list[str]:
    sources, planar = report.whole.sources, report.geometry.axis_deg is None
    count = f"{len(sources) or 'No'} source{'s' * (len(sources) > 1)}" + " (counted)" * report.counted
    lines = [f"{report.name}: {report.description}", f"Angles: {report.geometry.convention}", ""]
    lines.append(f"{count}, by {report.method}")
    if sources:
        lines.append(f"{'angle':>9}{'std':>9}{'power':>11}" + f"{'elevation':>11}" * planar)
    for source in sources:
        row = f"{source.angle_deg:9.2f}{_cell(source.std_deg, '.2g'):>9}{_cell(source.power, '.3g'):>11}"
        row += f"{_cell(source.elevation_deg, '.0f'):>11}" * planar + "  not significant" * (
            source.significant is False
        )
        aliases = ", ".join(f"{angle:.2f}" for angle in source.aliases_deg)
        lines.append(row + f"  aliases, which fit as well: {aliases}" * bool(aliases))
    lines += ["", *_sketch(report)]
    closing = [*report.notes, *(f"Wrote {path}" for path in written)]
    return lines + ([""] + closing if closing else [])


def _cell(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def _sketch(report: "Report") -> list[str]:
    """The spectrum in characters."""
    import numpy as np

    low, span = (0, 360) if report.geometry.in_azimuth else (-90, 180)
    grid, levels = report.whole.grid_deg, report.whole.levels_db(_SKETCH_DB)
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

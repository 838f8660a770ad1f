from dataclasses import replace

import matplotlib.image
import numpy as np
import pytest

from sbl_experiments import InputError, crb, plot, run
from sbl_experiments.drawing import with_plot, write_figure
from sbl_experiments.experiments.plot import Plot
from sbl_experiments.figures import sky
from sbl_experiments.figures.names import PAPER_NAMES, method_name
from sbl_experiments.figures.sheet import Sheet
from sbl_experiments.figures.style import method_styles
from sbl_experiments.registry import METHODS

ONE_PANEL = {"where": {"snr_db": 20}}
RMS = np.sqrt(5 / 3)  # of the scripted errors, 1, 0 and -2


def lines(axes):
    return {line.get_label(): line for line in axes.lines if not line.get_label().startswith("_")}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_column_figure_has_its_width_its_formats_and_no_colour(swept, tmp_path):
    keys = {"width_in": 3.5, "black_and_white": True, "formats": ["png", "pdf", "svg", "eps"], **ONE_PANEL}
    png, pdf, svg, eps = write_figure(with_plot(swept.results, keys), tmp_path)
    pixels = matplotlib.image.imread(png)
    assert pixels.shape[1] == 3.5 * 300
    assert np.ptp(pixels[..., :3], axis=-1).max() == 0
    assert b"/MediaBox [ 0 0 252 " in pdf.read_bytes()
    assert b"/Type3" not in pdf.read_bytes()
    assert 'width="252pt"' in svg.read_text()
    assert b"%%BoundingBox: 0 0 252 " in eps.read_bytes()


@pytest.mark.parametrize("place", ["below", "above", "right"])
def test_nothing_overlaps_or_leaves_the_page(swept, place):
    names = {"near": "A method with a name that is far too long for any column of a journal's page"}
    figure = swept.figure(width_in=3.5, legend=place, names=names, **ONE_PANEL)
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
    assert figure.get_figwidth() == 3.5
    assert len(boxes) == 4
    for index, box in enumerate(boxes):
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners())
        assert not box.count_overlaps(boxes[:index])


def test_the_keys_choose_and_scale_what_is_drawn(swept, tmp_path):
    (tmp_path / "mine.mplstyle").write_text('font.size: 13  # points\r\n\r\ngrid.color: "#eeeeee"\r\n', "utf-8-sig")
    figure = plot(
        swept.result_dir,
        methods=["FAR", "near"],
        curves="snr_db",
        bound=False,
        log_x=True,
        y_limits=[0, 30],
        y_label=r"$\epsilon$",
        math=True,
        footer=False,
        heading=False,
        style=str(tmp_path / "mine.mplstyle"),
        lines={"far": {"color": "red"}},
    )
    (axes,) = figure.axes
    assert legend(figure) == [f"{name}, SNR = {snr} dB" for name in ("far", "near") for snr in (10, 20)]
    assert lines(axes)["far, SNR = 10 dB"].get_ydata() == pytest.approx(30 * RMS / np.array([2, 4, 8]))
    assert lines(axes)["far, SNR = 10 dB"].get_color() == "red"
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_ylim()) == ("log", "linear", (0, 30))
    assert (axes.get_ylabel(), axes.yaxis.label.get_fontsize(), figure.texts) == (r"$\epsilon$", 13, [])


def test_coinciding_curves_keep_their_values_and_show_all_their_markers(swept):
    (axes,) = swept.figure(methods=["near", "twin"], **ONE_PANEL).axes
    assert lines(axes)["near"].get_xydata().tolist() == lines(axes)["twin"].get_xydata().tolist()
    ours, theirs = (line.get_xydata() for line in axes.lines if line.get_linestyle() == "None")
    apart = np.linalg.norm(axes.transData.transform(ours) - axes.transData.transform(theirs), axis=1)
    assert apart.min() * 72 / axes.figure.dpi >= 5
    assert np.log(ours[:, 1]) == pytest.approx(
        np.interp(ours[:, 0], [2, 4, 8], np.log(0.5 * RMS / np.array([2, 4, 8])))
    )


def test_a_users_method_keeps_its_style_among_others(swept, run_scripted):
    other = run_scripted({"halving": "halving", "far": "shifted"}, trials=1)
    assert method_styles(other.results)["far"] == method_styles(swept.results)["far"]


def test_every_method_has_its_papers_name():
    for task, table in METHODS.items():
        assert set(table) <= set(PAPER_NAMES["recovery" if task == "recovery" else "directions"])


def test_a_label_that_starts_with_the_method_is_spelt_as_in_the_paper(swept):
    results = with_plot(swept.results, {"bands": False})
    results.cells = [replace(results.cells[0], name="l1-svd", label=label) for label in ("l1-svd, $5", "l1-svd2")]
    assert [method_name(results, label) for label in results.labels] == [r"$\ell_1$-SVD, \$5", "l1-svd2"]


def test_unsettled_and_failed_points_are_marked_and_never_best(run_scripted):
    done = run_scripted({"lost": "rarely_lost", "picky": "picky", "fair_1": "shifted"}, 100, sweep={"snr_db": [20]})
    assert legend(done.figure())[-2:] == ["Unsettled", "Trials raised errors"]
    rows = {row.partition(" & ")[0]: row for row in (done.result_dir / "summary.tex").read_text().splitlines()}
    assert r"^{\dagger}" in rows["{lost}"]
    assert "*}" in rows["{picky}"]
    assert [name for name, row in rows.items() if r"\textbf" in row] == [r"{fair\_1}"]
    assert rows[r"{fair\_1}"] == r"{fair\_1} & \textbf{0}&\textbf{.161} \\"


def test_tables_have_a_caption_in_words_and_ties_are_bold_alike(swept):
    table = (swept.result_dir / "summary.tex").read_text().split(r"\end{table}")[1]
    assert r"\caption{A study. RMSE (degrees) at SNR = 20 dB, from 30 trials a point. The best value" in table
    assert r"{far} & 19&.4 & 9&.68 & 4&.84 \\" in table
    assert table.count(r"\textbf{0}&\textbf{.0807}") == 2


def test_a_heat_map_puts_each_value_in_its_cell(swept):
    figure = swept.figure(picture="heatmap", methods=["near", "far"])
    near, far = (axes.collections[0] for axes in figure.axes[:2])
    assert far.get_array().data == pytest.approx(np.tile(30 * RMS / np.array([2, 4, 8]), (2, 1)))
    assert near.get_clim() == far.get_clim() == pytest.approx((0.5 * RMS / 8, 30 * RMS / 2))


def test_bias_is_signed_and_by_source(swept):
    figure = swept.figure(picture="bias", methods="near", **ONE_PANEL)
    assert figure.axes[2].get_title() == "Source at 43.01°, SNR = 20 dB"
    drawn = [lines(axes)["near"].get_ydata() for axes in figure.axes]
    assert drawn == pytest.approx(np.outer([0.5, 0, -1], [1 / 2, 1 / 4, 1 / 8]))


def test_a_distribution_counts_a_trial_that_raised_as_beyond_every_error(run_scripted):
    done = run_scripted({"picky": "picky", "spread": "shifted"}, plot={"picture": "distribution", "metric": "median"})
    drawn = lines(done.figure().axes[0])
    assert drawn["picky"].get_ydata().max() == pytest.approx(1 - done.summary["failures"][0] / 30)
    assert drawn["spread"].get_xydata()[1::2] == pytest.approx(np.array([[1e-6, 1 / 3], [0.125, 2 / 3], [0.25, 1]]))
    assert lines(done.figure(log_y=True).axes[0])["spread"].get_ydata()[1] == pytest.approx(2 / 3)


def test_one_key_sweeps_the_iterations_of_every_method_that_has_them(run_scripted):
    done = run_scripted({"a": "halving", "b": "halving", "flat": "shifted"}, 2, sweep={"methods.max_iter": [1, 3]})
    assert done.summary["rmse_deg"].tolist() == pytest.approx([0.5, 0.5, RMS / 8, 0.125, 0.125, RMS / 8])
    assert done.figure().axes[0].get_xlabel() == "Iteration limit"
    with pytest.raises(InputError, match="no method has the option 'max_itr'"):
        run_scripted({"a": "halving"}, sweep={"methods.max_itr": [1, 3]})


def test_a_sparse_array_gets_the_uncorrelated_bound(run_scripted):
    positions = [0, 0.5, 1, 1.5, 3.5, 5.5]
    sparse = run_scripted({"a": "shifted"}, 2, scenario={"positions": positions}, sweep={"snr_db": [10, 20]})
    least = np.sqrt(np.mean(crb(positions, [-20.53, 10.10, 43.01], np.eye(3), 0.01, 4, "uncorrelated") ** 2))
    assert lines(sparse.figure().axes[0])["Uncorrelated CRB"].get_ydata()[1] == pytest.approx(least)


def test_the_bound_is_drawn_where_it_exists(run_scripted):
    uniform = run_scripted({"a": "shifted"}, 2, sweep={"snapshots": [1, 2, 4]}).figure()
    assert np.isfinite(lines(uniform.axes[0])["Conditional CRB"].get_ydata()).tolist() == [False, True, True]


def test_a_sky_map_wraps_in_azimuth_and_keeps_a_narrow_spike():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.uniform(0, 360, 50_000), rng.uniform(0, 90, 50_000)])
    level = np.where(np.arange(len(points)) == 7, 0.0, -40.0)
    axes = Sheet(Plot()).panels[0]
    image = sky.draw_sky(axes, ("azimuth", "elevation"), points, level, 40, "Greys").get_array()
    assert (np.argwhere(image == 0) * [1, 1.5] - points[7, ::-1]) == pytest.approx(0, abs=2.5)
    ring = np.array([[0.0, 30], [90, 30], [180, 30], [270, 30]])
    image = sky.draw_sky(axes, ("azimuth", "elevation"), ring, -np.arange(4.0), 40, "Greys").get_array()
    assert image[30, [0, 60, 120, 180, -1]].tolist() == [0, -1, -2, -3, 0]


def test_a_sky_map_is_highest_at_the_source(tmp_path):
    scenario = {"array": "circle", "angles_deg": 130, "elevations_deg": 40, "snapshots": 20}
    done = run({"methods": "beamformer", "scenario": scenario}, trials=1, jobs=1, out=tmp_path, figures=None)
    mesh = done.figure(picture="spectra").axes[0].collections[0]
    peak = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    assert mesh.get_coordinates()[peak].tolist() == pytest.approx([130, 40], abs=8)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"formats": "jpg"}, "plot.formats"),
        ({"methods": "naer"}, "did you mean 'near'"),
        ({"curves": "snapshots"}, "is on the x axis"),
        ({"where": {"snr_db": 15}}, "unknown swept value"),
        ({"y_limits": [0, 1], "log_y": True}, "cannot reach 0"),
        ({"width_in": 2, "height_in": 1.5}, "leaves the axes no room"),
        ({"y_limits": 3}, "give the two ends"),
        ({"style": "absent.mplstyle"}, "there is no file"),
        ({"lines": {"near": {"color": "bleu"}}}, "unknown colour"),
        ({"math": True, "x_label": r"$\frak{$"}, "plot.x_label: cannot set"),
        ({"picture": "distribution", "metric": "outliers"}, "only yes or no"),
    ],
)
def test_bad_keys_are_refused_by_name(swept, keys, message):
    with pytest.raises(InputError, match=message):
        swept.figure(**keys)


@pytest.mark.parametrize("line", ["font.size: huge", "font.sise: 8", "font.size = 8"])
def test_a_bad_look_is_refused_before_any_trial(run_scripted, tmp_path, line):
    (tmp_path / "bad.mplstyle").write_text(f"# Mine\n{line}\n")
    with pytest.raises(InputError, match=r"plot.style: cannot use .*bad.mplstyle, line 2"):
        run_scripted({"a": "shifted"}, plot={"style": str(tmp_path / "bad.mplstyle")})

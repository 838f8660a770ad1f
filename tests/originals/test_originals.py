"""Our methods against the stored answers of their authors' programs, which data/README.md lists."""

import json
from pathlib import Path

import numpy as np
import pytest

from sbl_experiments import InputError, crb, estimate, recover

DATA = Path(__file__).parent / "data"
HIGH_SNR = ("baseline", "20_snapshots")
THEIR_SETTINGS = {"ogsbi": {"tolerance": 1e-3}}


def stored(name):
    with np.load(DATA / f"{name}.npz") as arrays:
        return dict(arrays)


def answers(method, program, scenes):
    """Ours, theirs and the truth, each trials x 3."""
    parts = []
    for data in (stored(f"narrowband_{scene}") for scene in scenes):
        theirs = np.sort(data[f"{program}_deg"])
        ours = estimate(data["x"][: len(theirs)], 3, method=method, **THEIR_SETTINGS.get(method, {})).angles_deg
        parts.append([ours, theirs, data["true_deg"][: len(theirs)]])
    return np.concatenate(parts, axis=1)


@pytest.mark.parametrize(
    ("method", "program", "scenes", "within_deg", "share"),
    [
        ("sbl", "sbl", HIGH_SNR, 1e-9, 0.97),
        ("sbl", "sbl", ["0db"], 1e-9, 0.85),
        ("nomp", "mnomp", HIGH_SNR, 0.02, 1),
        ("ogsbi", "ogsbi", HIGH_SNR, 0.3, 1),
        ("iaa", "iaa", ["1_snapshot"], 1e-9, 1),
        ("spice", "spice", ["1_snapshot"], 1, 0.75),  # theirs gives each sensor its own noise
        ("music", "doatools_music", HIGH_SNR, 1e-9, 1),
        ("root-music", "doatools_root_music", HIGH_SNR, 1e-6, 1),
        ("esprit", "doatools_esprit", HIGH_SNR, 1e-9, 1),
        ("mvdr", "doatools_mvdr", ["20_snapshots"], 1e-9, 1),
        ("l1-svd", "doatools_l1_svd", HIGH_SNR, 1e-9, 0.85),
        ("struccovmle", "struccovmle_port", HIGH_SNR, 0.03, 1),
    ],
)
def test_the_angles_are_those_of_the_original(method, program, scenes, within_deg, share):
    ours, theirs, _ = answers(method, program, scenes)
    assert np.mean(np.abs(ours - theirs).max(axis=1) <= within_deg) >= share


@pytest.mark.parametrize(("method", "program"), [("ogsbi", "ogsbi"), ("l1-svd", "doatools_l1_svd")])
def test_where_the_angles_differ_ours_are_about_as_good(method, program):
    ours, theirs, truth = answers(method, program, HIGH_SNR)
    assert np.linalg.norm(ours - truth) < 1.1 * np.linalg.norm(theirs - truth)


def relative_errors(found, truth):
    return np.linalg.norm((found - truth).reshape(len(truth), -1), axis=1) / np.linalg.norm(
        truth.reshape(len(truth), -1), axis=1
    )


def test_m_sbl_takes_the_originals_steps():
    data = stored("joint_k20")
    ours = recover(data["a"], data["y"].mT, method="m-sbl", noise=0, max_iter=100, tolerance=0).x.mT
    assert np.quantile(relative_errors(ours, data["msbl_x"]), 0.8) < 1e-4


@pytest.mark.parametrize(
    ("method", "program", "options"), [("pc-sbl", "pcsbl", {"max_iter": 300}), ("eb-sbl", "ebsbl_learntype0", {})]
)
def test_block_methods_recover_what_the_originals_do(method, program, options):
    failed = []
    for data in map(stored, ("block_k21", "block_k27")):
        theirs = data[f"{program}_x"]
        ours = recover(data["a"], data["y"][: len(theirs), :, None], method=method, noise=0, **options).x[..., 0]
        failed.append([relative_errors(found, data["x"][: len(theirs)]) > 0.03 for found in (ours, theirs)])
    we_failed, they_failed = np.concatenate(failed, axis=1)
    assert we_failed.sum() <= they_failed.sum()
    assert np.mean(we_failed == they_failed) >= 0.85


@pytest.mark.parametrize("kind", ["stochastic", "deterministic", "uncorrelated"])
def test_the_bounds_are_those_of_doatools(kind):
    for case in json.loads((DATA / "crb_reference.json").read_text("utf-8"))["cases"]:
        covariance = np.array(case["source_covariance_real"]) + 1j * np.array(case["source_covariance_imag"])
        arguments = case["positions"], case["angles_deg"], covariance, case["noise_variance"], case["snapshots"], kind
        if case[kind] is None:
            with pytest.raises(InputError, match="does not exist"):
                crb(*arguments)
        else:
            np.testing.assert_allclose(crb(*arguments), case[kind], rtol=1e-6)

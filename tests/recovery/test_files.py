"""`sblx recover`, and scenarios on a user's matrix."""

import json

import numpy as np
import pytest
from scipy import io, sparse
from typer.testing import CliRunner

from sbl_experiments import InputError, run
from sbl_experiments.cli.app import app

A = np.random.default_rng(0).normal(size=(16, 30))
X = np.eye(30)[4] - 2 * np.eye(30)[21]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", A)
    np.savetxt("a.csv", A, delimiter=",")
    np.savetxt("y.txt", A @ X)
    np.savetxt("rows.csv", [A @ X, -A @ X], delimiter=",")
    sparse.save_npz("sparse.npz", sparse.csr_array(A))
    io.mmwrite("a.mtx", sparse.coo_array(A))
    io.savemat("both.mat", {"A": sparse.csc_array(A), "y": A @ X})


def sblx_recover(arguments):
    return CliRunner().invoke(app, ["recover", *arguments.split()], catch_exceptions=False).stdout


@pytest.mark.parametrize(
    "inputs", ["a.npy y.txt", "a.csv y.txt", "sparse.npz y.txt", "a.mtx y.txt", "both.mat both.mat"]
)
def test_every_format_gives_the_same_entries(inputs):
    found = json.loads(sblx_recover(f"{inputs} --json"))
    assert {entry["index"]: round(entry["x"], 9) for entry in found["entries"]} == {4: 1, 21: -2}
    assert (found["noise_variance"], found["converged"]) == (0, True)


def test_the_answer_is_printed_and_written():
    assert "2 non-zeros for 16 x 30" in sblx_recover("a.npy y.txt --out x.csv")
    np.testing.assert_allclose(np.loadtxt("x.csv"), X, atol=1e-12)
    assert "Each row of rows.csv" in sblx_recover("a.npy rows.csv --out x.mat")
    np.testing.assert_allclose(io.loadmat("x.mat")["x"], np.outer(X, [1, -1]), atol=1e-12)
    assert "not converged after 3 steps" in sblx_recover("a.npy y.txt --method sbl --option max_iter=3")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("y.txt a.npy", "give A as M x N"),
        ("a.npy y.txt --out a.npy", "is an input"),
        ("a.npy y.txt --option max_iter", "such as max_iter=500"),
        ("both.mat both.mat --y-variable b", "--y-variable names it"),
        ("a.npy absent.npy", "no such file"),
    ],
)
def test_slips_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        sblx_recover(arguments)


def test_a_scenario_follows_the_numbers_in_its_matrix_file():
    def error(**keys):
        config = {"task": "recovery", "scenario": {"matrix_file": "a.npy", "nonzeros": 2} | keys}
        done = run(config | {"methods": ["least-squares"]}, trials=20, jobs=1, figures=None, name="mine")
        return done.summary["relative_mse"][0]

    assert error() == pytest.approx(1 - 16 / 30, abs=0.1)
    np.save("a.npy", 1j * A.T)
    assert error() < 1e-20
    with pytest.raises(InputError, match=r"rows.*makes this 30"):
        error(rows=16)

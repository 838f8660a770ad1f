"""The same snapshots give the same angles from every format, and a doubtful file gives a message."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from sbl_experiments import estimate
from sbl_experiments.recordings import snapshots as snapshot_files
from tests.support import half_wave, snapshots

X = snapshots(half_wave(6), [-20.5, 31.2], 60, 20)
SIX = "--positions-m six.txt --frequency-hz 343 --sources 2"


@pytest.fixture(autouse=True)
def _positions(_in_scratch):
    np.savetxt("six.txt", half_wave(6))


@pytest.fixture
def check(answer):
    def same_angles(arguments, within=0.002):
        found = answer(arguments)
        np.testing.assert_allclose(found["angles_deg"], estimate(X, 2).angles_deg, atol=within)
        return found

    return same_angles


def save_v73(name, **arrays):
    """As MATLAB does: a text header, the transpose, and complex numbers as pairs."""
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, value in arrays.items():
            pairs = np.rec.fromarrays([value.real.T, value.imag.T], names="real,imag")
            file.create_dataset(key, data=pairs).attrs["MATLAB_class"] = np.bytes_("double")
        file["fs"] = [[1000.0]]
    with Path(name).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def text(x, form="{:.9g}{:+.9g}i", separator=",", end="\n"):
    return "".join(separator.join(form.format(z.real, z.imag) for z in row) + end for row in x)


WRITERS = {
    "x.npy": np.save,
    "fortran.npy": lambda name, x: np.save(name, np.asfortranarray(x).astype(x.dtype.newbyteorder(">"))),
    "x.npz": lambda name, x: np.savez_compressed(name, data=x, rate=1e3, truth=[1.0, 2.0], notes={"a": 1}),
    "v5.mat": lambda name, x: savemat(name, {"x": x, "fs": 1e3, "title": "run"}),
    "struct.mat": lambda name, x: savemat(name, {"run": {"x": x, "fs": 1e3}}, do_compression=True),
    "v73.mat": lambda name, x: save_v73(name, x=x),
    "numpy.csv": lambda name, x: np.savetxt(name, x, delimiter=",", header="made by a script"),
    "numpy.txt": np.savetxt,
    "pandas.csv": lambda name, x: pd.DataFrame(x).to_csv(name),
    "pandas_bare.csv": lambda name, x: pd.DataFrame(x).to_csv(name, index=False),
    "pandas_named.csv": lambda name, x: pd.DataFrame(x).add_prefix("ch").to_csv(name, sep=";", decimal=","),
}
TEXTS = {
    "matlab": text,
    "python": lambda x: text(x, "{:.9e}{:+.9e}j", ", "),
    "tabs": lambda x: text(x, separator="\t", end="\t\r\n"),
    "semicolons": lambda x: "\ufeffsep=;\n" + text(x, separator=";").replace(".", ","),
    "quoted commas": lambda x: text(x, '"{:.9g}{:+.9g}i"').replace(".", ","),
    "spaces and commas": lambda x: text(x, separator=" ").replace(".", ","),
    "display": lambda x: "x =\n\n" + text(x, "{:.9f} {:+.9f}i", "   ").replace(" +", " + "),
    "title and gaps": lambda x: "Run of Monday\n\n" + ",".join(["mic"] * x.shape[1]) + "\n" + text(x, end="\n,,\n\n"),
    "labels": lambda x: "".join(f"row {at}," + text([row]) for at, row in enumerate(x)),
    "typeset minus": lambda x: text(x).replace("-", "\u2212").upper(),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("x", [X, X.T, X.astype("c8"), X.T.astype("c8")], ids=["c16", "c16.T", "c8", "c8.T"])
def test_every_format_either_way_round(check, name, x):
    WRITERS[name](name, x)
    check(f"{name} {SIX}")


@pytest.mark.parametrize("style", TEXTS)
@pytest.mark.parametrize("x", [X, X.T], ids=["rows", "columns"])
def test_text_as_people_save_it(check, style, x):
    Path("x.csv").write_bytes(TEXTS[style](x).encode())
    check(f"x.csv {SIX}")


@pytest.mark.parametrize(
    ("ending", "kind", "scale", "zero", "option"),
    [
        ("cf32", "f4", 1, 0, ""),
        ("bin", "f4", 1e-6, 0, ""),
        ("iq", "f8", 1, 0, "--iq-type complex128"),
        ("cs16", "i2", 5000, 0, ""),
        ("anything", "i1", 30, 0, "--iq-type cs8"),
        ("cu8", "u1", 30, 127.5, ""),
    ],
)
def test_raw_iq(check, ending, kind, scale, zero, option):
    for at, row in enumerate(X):
        parts = row.copy().view(float) * scale + zero
        (parts if kind[0] == "f" else parts.round()).astype(kind).tofile(f"{at}.{ending}")
    check(" ".join(f"{at}.{ending}" for at in range(6)) + f" --sources 2 {option}", within=0.02)


@pytest.mark.parametrize(
    ("kind", "scale", "zero"), [("i2", 5000, 0), ("i2", 50, 0), ("f8", 1, 0), ("u1", 30, 128), ("i1", 30, 0)]
)
def test_raw_iq_of_another_type_is_not_read_as_floats(refusal, kind, scale, zero):
    for at, row in enumerate(X):
        (row.copy().view(float) * scale + zero).astype(kind).tofile(f"{at}.bin")
    assert "--iq-type" in refusal("0.bin 1.bin 2.bin")


def test_an_empty_column_is_named(check):
    Path("x.csv").write_text(text(X.T, end=",\n"))
    assert any("is empty" in note for note in check(f"x.csv {SIX}")["notes"])


def test_files_are_taken_in_the_order_given(answer, refusal):
    names = [f"ch{at}.npy" for at in (10, 11, 6, 7, 8, 9)]
    for name, row in zip(names, X, strict=True):
        np.save(name, row)
    forwards, backwards = (answer(" ".join(order) + " --sources 2") for order in (names, names[::-1]))
    np.testing.assert_allclose(forwards["angles_deg"], [-20.5, 31.2], atol=0.3)
    np.testing.assert_allclose(backwards["angles_deg"], [-31.2, 20.5], atol=0.3)
    assert any("order given" in note for note in forwards["notes"])
    np.save(names[2], X[2, :50])
    assert "ch6.npy has 50 samples" in refusal(" ".join(names))


def test_the_sensor_axis(check, refusal, answer):
    for x in (X, X.T):
        np.save("x.npy", x)
        assert any("--sensor-axis" in note for note in check("x.npy --spacing 0.5 --sources 2")["notes"])
    for x in (
        X[:, :6],
        X[:, :4],
        X[:, :4].T,
        snapshots(half_wave(32), [10], 8, 10),
        snapshots(half_wave(86), [10], 2, 10),
    ):
        np.save("x.npy", x)
        assert "ambiguous" in refusal("x.npy --spacing 0.5")
    for writer in (np.save, lambda name, x: save_v73(name, x=x)):
        name = "square.npy" if writer is np.save else "square.mat"
        writer(name, X[:, :6].T)
        assert "square" in refusal(f"{name} {SIX}").removeprefix(name)
        found = answer(f"{name} {SIX} --sensor-axis columns")
        np.testing.assert_allclose(found["angles_deg"], estimate(X[:, :6], 2).angles_deg)


def test_channels_and_variables(check, refusal):
    padded = np.vstack([np.full(60, np.nan), X, np.ones(60)])
    np.savez("x.npz", x=padded, other=X.conj())
    assert "x (8 x 60), other (6 x 60)" in refusal("x.npz")
    assert "did you mean 'other'" in refusal("x.npz --variable othr")
    assert "lists 6 sensors" in refusal(f"x.npz --variable x {SIX}")
    check(f"x.npz --variable x --channels 1-6 {SIX}")
    np.savetxt("eight.txt", half_wave(8))
    check("x.npz --variable x --channels 6,1,2,5,4,3 --positions-m eight.txt --frequency-hz 343 --sources 2")


@pytest.mark.parametrize("name", ["x.npy", "v5.mat", "v73.mat", "numpy.csv"])
def test_a_covariance_gives_what_its_snapshots_give(check, refusal, name):
    WRITERS[name](name, X @ X.conj().T / 60)
    assert "--covariance" in refusal(name)
    assert "--snapshots" in refusal(f"{name} --covariance")
    assert check(f"{name} --covariance --sources 2", within=0.02)["std_deg"] == [None, None]
    found, direct = check(f"{name} --covariance --snapshots 60"), estimate(X, 2)
    np.testing.assert_allclose([found["std_deg"], found["powers"]], [direct.std_deg, direct.powers], rtol=1e-3)


def test_long_recordings_are_reduced_in_pieces(check, monkeypatch):
    monkeypatch.setattr(snapshot_files, "_MOST_VALUES", 300)
    np.save("x.npy", X.T)
    np.testing.assert_allclose(check(f"x.npy {SIX}")["powers"], estimate(X, 2).powers, rtol=1e-3)


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_and_a_nan_are_named(refusal, name):
    WRITERS[name](name, X)
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: len(content) * 3 // 5])
    assert "truncated" in refusal(f"{name} {SIX}")
    spoiled = X.copy()
    spoiled[2, 7] = np.nan
    WRITERS[name](name, spoiled)
    message = refusal(f"{name} {SIX}")
    assert "NaN or infinity in channel 2, snapshot 7" in message or f"{name}, line" in message


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_pickles_are_refused_unopened(refusal):
    np.save("objects.npy", np.array([Trap()]))
    np.savez("objects.npz", x=np.array([Trap()]))
    Path("plain.npy").write_bytes(pickle.dumps(Trap()))
    for name in ("objects.npy", "objects.npz", "plain.npy"):
        assert "pickled" in refusal(name)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (0 * X, "", "all zeros"),
        (X[:, :0], "", "empty"),
        (X.real, "", "real numbers only"),
        (X.reshape(6, 6, 10), "", "6 x 6 x 10"),
        (np.array(["a", "b"]), "", "not a plain array"),
        (X[:5], SIX, "5 x 60"),
        (X, "--covariance", "square"),
        (X[:, :6], "--covariance", "not Hermitian"),
        (-np.eye(6), "--covariance", "negative eigenvalue"),
        (X, "--spacing-m 0.1", "--frequency-hz"),
        (X, "--spacing-m 0.0003 --frequency-hz 2.4e6", "--speed"),
        (X, "--spacing 0.5 --spacing-m 0.1", "exclude each other"),
        (X, "--spacing nan", "finite number"),
        (X, "--sources 0", "--sources: got 0"),
        (X, "--band-hz 100 200", "--rate-hz"),
        (X, "--channels 0,0,1", "each once"),
        (X, "--channels 0,70", "channel 70"),
        (X, "--channels 1-6", "count from 0"),
        (X, "--window 1", "--rate-hz"),
        (X, "--sector 0 120", "from broadside"),
        (X, "--method srp-phat", "wideband"),
        (X, "--method musik", "did you mean 'music'"),
        (X, "--method music --sources 6", "fewer sources than sensors"),
        (X, "missing.npy", "no such file"),
    ],
)
def test_bad_input_names_its_cause(refusal, x, options, cause):
    np.save("x.npy", x)
    assert cause in refusal(f"x.npy {options}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1+2i,3+4i\n5+6i,oops\n", "line 2, value 2: 'oops'"),
        (b"1+2x,3+4i\n5+6i,7+8i\n", "line 1, value 1"),
        (b"1+2i,,3+4i\n5+6i,1i,7+8i\n", "missing"),
        (b"1,5+2i;3.000+4i\n5+6i;7+8i\n", "thousands"),
        (b"1+2i,3+4i\n5+6i,7.2", "truncated"),
        (b"a,b\n", "no numbers"),
        ("1+2i,3+4i".encode("utf-16"), "UTF-8"),
    ],
)
def test_doubtful_text_is_refused(refusal, content, cause):
    Path("x.csv").write_bytes(content)
    assert cause in refusal("x.csv")

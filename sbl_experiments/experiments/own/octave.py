"""Run a MATLAB function in one lasting Octave process. A whole batch crosses at once, and Octave loops over it."""

import atexit
import importlib.util
import inspect
import os
import shlex
import shutil
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sbl_experiments.experiments.own.arguments import OPTIONAL, Arguments, Each
from sbl_experiments.support.errors import InputError

_one_at_a_time = threading.Lock()


class OctaveError(RuntimeError):
    """What Octave raised, at a `place` such as `myalg.m:3`."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(" ".join(message.split()))
        self.place = place


def require_octave() -> list[str]:
    """The command that starts it."""
    lacking = []
    chosen = os.environ.get("OCTAVE_EXECUTABLE") or "octave-cli"
    command = [chosen] if shutil.which(chosen) else shlex.split(chosen)  # it may be `flatpak run ...`
    if not (program := shutil.which(command[0]) or shutil.which("octave")):
        lacking.append(
            "install GNU Octave (`apt install octave`, `brew install octave`, `conda install -c conda-forge octave`, "
            "or from octave.org), and put it on the PATH or name it in OCTAVE_EXECUTABLE"
        )
    if not importlib.util.find_spec("oct2py"):
        lacking.append('`pip install oct2py`, which is this package\'s "octave" extra')
    if lacking:
        raise InputError(f"a .m file runs in Octave: {'; then '.join(lacking)}")
    return [str(program), *command[1:]]


class OctaveFunction:
    """Its signature is that of the `.m` file, so it gets the arguments that it names, as a Python function does."""

    seconds: ClassVar[float] = 0.0  # of CPU, that all such functions have spent in Octave
    _entered: ClassVar["OctaveFunction | None"] = None

    def __init__(self, file: Path, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self._file, self._has_spectrum = file, list(outputs[1:2]) == ["spectrum"]
        self._inputs = [name if name.isidentifier() else f"unused_{index}" for index, name in enumerate(inputs)]
        self.__signature__ = inspect.Signature([_parameter(name) for name in self._inputs])

    def __call__(self, *leading: Any, **named: Any) -> Any:
        """One trial."""
        return self.run(Arguments(leading, named), [0])[0]

    def run(self, arguments: Arguments, seeds: Sequence[int]) -> list[Any]:
        """An answer for each seed's trial, as a matrix."""
        names = self._inputs[len(arguments.leading) :]
        count = max((index + 1 for index, name in enumerate(names) if name in arguments.named), default=0)
        values = [*arguments.leading, *(arguments.named.get(name) for name in names[:count])]
        varies = np.array([isinstance(value, Each) for value in values], float)
        inputs = tuple(map(_for_octave, values))
        with _one_at_a_time:
            session = self._session()
            request = self._file.stem, inputs, varies, np.array(seeds, float), self._has_spectrum
            try:
                reply = session.feval("sblx_run_trials", *request, nout=4, stream_handler=print)
            except Exception as error:  # Octave crashed or the function called `exit`, and oct2py started another
                OctaveFunction._entered = None
                raise OctaveError(str(error), self._file.name) from None
            answers, spectra, seconds, failure = reply
            OctaveFunction.seconds += float(np.squeeze(seconds))
        if np.size(failure):
            message, file, line = np.ravel(failure)
            place = f"{Path(file).name}:{int(np.squeeze(line))}" if len(file) else self._file.name
            raise OctaveError(message, place)
        answers, spectra = (np.asarray(cells, object).ravel() for cells in (answers, spectra))
        return list(zip(answers, spectra, strict=True)) if self._has_spectrum else list(answers)

    def _session(self) -> Any:
        """In the function's folder, and with no function of the one before: both may have a `utils.m`."""
        session = started()
        if OctaveFunction._entered is not self:
            session.feval(str(Path(__file__).with_name("sblx_enter.m")), str(self._file.parent), nout=0)
            OctaveFunction._entered = self
        return session


def _parameter(name: str) -> inspect.Parameter:
    if name == "varargin":
        return inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)
    # MATLAB code often has an argument `lambda`, a name that `Parameter` refuses unless it is set afterwards.
    parameter: Any = inspect.Parameter("name", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=OPTIONAL)
    parameter._name = name
    return parameter


def _for_octave(value: Any) -> Any:
    """Numbers as doubles, and trials along the fourth axis, so that a trial's vector is a column."""
    if isinstance(value, Each):
        trials = value.values.reshape(value.values.shape + (1,) * (4 - value.values.ndim))
        return np.moveaxis(trials, 0, 3) * 1.0
    if isinstance(value, dict):
        return {key: _for_octave(item) for key, item in value.items()}
    if isinstance(value, list):
        try:
            return np.array(value, float) if not any(isinstance(item, str) for item in value) else tuple(value)
        except (ValueError, TypeError):
            return tuple(map(_for_octave, value))
    return np.zeros((0, 0)) if value is None else value


@cache
def started() -> Any:
    """This process's Octave."""
    # Octave 7 complains as it exits if it cannot save its history.
    os.environ["OCTAVE_EXECUTABLE"] = shlex.join([*require_octave(), "--no-history"])
    from oct2py import octave  # the import starts it

    # At exit oct2py would delete any file `octave-workspace` in the working folder, unless it has been closed.
    atexit.register(octave.exit)
    octave.settings.keep_matlab_shapes = True
    return octave

"""What it costs to run a user's method: one MUSIC as a function, a batched object and a MATLAB file."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from sbl_experiments import InputError
from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.own import octave
from sbl_experiments.experiments.plan import make_plan
from sbl_experiments.experiments.simulation import write_arrays
from sbl_experiments.experiments.worker import answer

_TRIALS = 500
_PYTHON = """
import numpy as np

def highest(power, sources, grid_deg):
    inner = power[..., 1:-1]
    peaks = np.where((inner > power[..., :-2]) & (inner > power[..., 2:]), inner, 0)
    return grid_deg[1 + np.argsort(-peaks, kind="stable")[..., :sources]]

def music(x, sources, steering, grid_deg):
    noise = np.linalg.eigh(x @ x.conj().mT)[1][..., :-sources]
    return highest(1 / np.sum(np.abs(noise.conj().mT @ steering) ** 2, axis=-2), sources, grid_deg)

class Music:
    batched = True

    def setup(self, steering, grid_deg):
        self.grid = steering, grid_deg

    def __call__(self, x, sources):
        return music(x, sources, *self.grid)
"""
_MATLAB = """function angles = music(X, K, steering, grid_deg)
  [V, ~] = eig(X * X');
  P = 1 ./ sum(abs(V(:, 1:end-K)' * steering) .^ 2, 1);
  inner = P(2:end-1);
  [~, order] = sort(-inner .* (inner > P(1:end-2) & inner > P(3:end)));
  angles = grid_deg(1 + order(1:K));
end
"""
_OWN_LOOP = """load x.mat; X = permute(x, [2 3 1]); g = -90:89; A = exp(-1j * pi * (0:7)' * sind(g));
began = cputime; for t = 1:size(X, 3) music(X(:, :, t), 3, A, g); end; disp(cputime - began)"""


def table() -> str:
    """CPU time in Python and in Octave together, in batches of 50 trials."""
    forms = {"A function": "music.py:music", "A batched object": "music.py:Music", "A `.m` file": "music.m"}
    try:
        command = octave.require_octave()
    except InputError:
        command = []
        forms.popitem()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "music.py").write_text(_PYTHON)
        (folder / "music.m").write_text(_MATLAB)
        plan = make_plan(Config.parse({"methods": list(forms.values())}), folder)
        jobs = dict(zip(forms, plan.jobs.values(), strict=True))
        data = plan.task.simulate(jobs["A function"].scenario, 0, 0, _TRIALS)
        batches = [{key: values[at : at + 50] for key, values in data.items()} for at in range(0, _TRIALS, 50)]
        lines, first = ["| Form | ms a trial | Trials with the function's angles |", "|---|---|---|"], None
        for form, job in jobs.items():
            answer(plan.task, job, batches[0])
            began = _cpu_seconds(form)
            angles = np.sort(np.concatenate([answer(plan.task, job, batch).angles_deg for batch in batches]))
            seconds, first = _cpu_seconds(form) - began, angles if first is None else first
            lines.append(
                f"| {form} | {1e3 * seconds / _TRIALS:.2f} | {(angles == first).all(axis=1).sum()} of {_TRIALS} |"
            )
        if not command:
            return "\n".join([*lines, "| A `.m` file | not measured: Octave is not installed | |"])
        write_arrays(folder / "x.mat", {"x": data["x"]})
        loop = subprocess.check_output([*command, "--no-history", "--eval", _OWN_LOOP], cwd=folder)
        octave.started().cd(str(Path.cwd()), nout=0)
    return "\n".join([*lines, f"| The same file in a loop of Octave's own | {1e3 * float(loop) / _TRIALS:.2f} | |"])


def _cpu_seconds(form: str) -> float:
    return time.process_time() + (np.squeeze(octave.started().feval("cputime", nout=1)) if ".m" in form else 0)

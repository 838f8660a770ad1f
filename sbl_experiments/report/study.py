"""The experiments in a folder of results, judged and grouped by paper."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sbl_experiments.experiments.judged import Judged, judged_claims
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.staleness import changed_since_run
from sbl_experiments.support.errors import InputError

_NO_PAPER = "Other experiments"


@dataclass(frozen=True)
class Experiment:
    """One result folder."""

    results: Results
    claims: list[Judged]
    stale: list[str]

    @property
    def name(self) -> str:
        """The folder's."""
        return self.results.folder.name

    @property
    def paper(self) -> str:
        """`BSBL`, for the source `BSBL Fig. 4` or `BSBL, beyond the paper`."""
        return re.split(r",|\s(?:Fig|Table)", self.results.config.source)[0].strip() or _NO_PAPER

    @property
    def place(self) -> str:
        """The rest of the source, such as `Fig. 4`."""
        return self.results.config.source.strip().removeprefix(self.paper).strip(", ")

    def verdict(self, judged: Judged) -> str:
        """In Markdown."""
        stale = any({finding.method, finding.rival} & set(self.stale) for finding in judged.findings)
        return f"**{judged.verdict}**" + (" (stale)" if stale else "")


@dataclass(frozen=True)
class Paper:
    """The experiments that share a page."""

    title: str
    file_name: str
    experiments: list[Experiment]

    @property
    def claims(self) -> list[tuple[Experiment, Judged]]:
        """Every claim, with its experiment."""
        return [(experiment, judged) for experiment in self.experiments for judged in experiment.claims]

    def address(self, experiment: Experiment) -> str:
        """Of the experiment's section, from the folder of the pages."""
        return f"{quote(self.file_name)}#{quote(experiment.name)}"


def read_papers(results_dir: Path) -> list[Paper]:
    """By name, with the experiments that name no paper last."""
    experiments = []
    for manifest in results_dir.glob("*/manifest.json"):
        results = Results.open(manifest.parent)
        experiments.append(Experiment(results, judged_claims(results), changed_since_run(results)))
    if not experiments:
        raise InputError(
            f"{results_dir} holds no results; `sblx run` a config first, or name the folder with --results"
        )
    by_file: dict[str, list[Experiment]] = {}
    for experiment in sorted(experiments, key=_order):
        by_file.setdefault(re.sub(r"\W+", "-", experiment.paper.lower()).strip("-")[:60], []).append(experiment)
    return [Paper(members[0].paper, f"{stem or 'paper'}.md", members) for stem, members in by_file.items()]


def _order(experiment: Experiment) -> tuple:
    """By paper; then its figures and its tables by number, then the rest."""
    number = re.search(r"\d+", experiment.place)
    within = (0, "Table" in experiment.place, int(number[0])) if number else (1, False, 0)
    return experiment.paper == _NO_PAPER, experiment.paper, within, experiment.place, experiment.name

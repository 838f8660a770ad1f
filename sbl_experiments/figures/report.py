"""The reproduction report: each experiment's claims, its figure, and verdicts computed from its trials."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from sbl_experiments.experiments.comparison import FAILS, HOLDS, MIN_TRIALS, UNDECIDED, Finding, overall
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.saved_tables import saved_table
from sbl_experiments.experiments.staleness import changed_since_run
from sbl_experiments.figures.output import findings_of, write_figure
from sbl_experiments.figures.tables import cell_text, markdown
from sbl_experiments.registry import METHODS, solver_class
from sbl_experiments.support.errors import InputError

_METHOD = f"""\
`sblx report` writes this page from the stored results; `make figures` computes them first.

The papers' plotted values were not available, so **orderings are compared, not numbers**, and where an axis range was
lost we chose one. A claim says that some methods beat others. Each comparison is the ratio of two methods' losses on
the same trials (the geometric mean over the claim's points), with a paired 95% bootstrap interval; below 1 favours the
claim. It **{HOLDS}** if the whole interval is below its limit (1, unless the claim allows a margin), **{FAILS}** if
the whole interval is above, and is otherwise **{UNDECIDED}**. A claim holds if all its comparisons hold, and does
not if any fails. Intervals are not widened for the number of comparisons, and a point needs {MIN_TRIALS} trials."""


class _Experiment(NamedTuple):
    results: Results
    claims: dict[str, list[Finding]]
    figure: Path
    stale: list[str]

    def verdict(self, claim: str) -> str:
        findings = self.claims[claim]
        stale = any({finding.method, finding.rival} & set(self.stale) for finding in findings)
        return f"**{overall([finding.verdict for finding in findings])}**" + " (stale)" * stale

    @property
    def name(self) -> str:
        return self.results.folder.name

    @property
    def heading(self) -> str:
        config = self.results.config
        return _text(": ".join(filter(None, [config.source, config.title or self.name])))

    @property
    def link(self) -> str:
        return f"[{_text(self.results.config.source or self.name)}](#{quote(self.name)})"


def report(results_dir: Path, figures: Path, page: Path) -> str:
    """Markdown for the file `page`, on every result folder in `results_dir`."""
    folders = [manifest.parent for manifest in results_dir.glob("*/manifest.json")]
    if not folders:
        raise InputError(
            f"{results_dir} holds no results; `sblx run` a config first, or name the folder with --results"
        )
    experiments = sorted((_open(folder, figures) for folder in folders), key=_order)
    overview = [
        [experiment.link, _text(claim).rstrip("."), experiment.verdict(claim)]
        for experiment in experiments
        for claim in experiment.claims
    ]
    parts = ["# Reproduction report", _METHOD, *_reconstructions(experiments), *_questions(experiments)]
    parts += ["## All verdicts", markdown(["Experiment", "Claim", "Verdict"], overview), "## The experiments"]
    for experiment in experiments:
        parts += _section(experiment, page)
    return "\n\n".join(parts) + "\n"


def _open(folder: Path, figures: Path) -> _Experiment:
    """A folder that came without its trials, as in a checkout, gives the comparisons that were saved from them."""
    results, figure = Results.open(folder), figures / f"{folder.name}.png"
    if results.store.folder.exists():
        findings = findings_of(results)
        write_figure(results, figures, reuse=True)
    else:
        saved = saved_table(results.folder, "claims")
        findings = [] if saved is None else [Finding(**row) for row in saved.to_dict("records")]
    claims = defaultdict(list)
    for finding in findings:
        claims[finding.claim].append(finding)
    return _Experiment(results, claims, figure, changed_since_run(results))


def _order(experiment: _Experiment) -> tuple:
    """By paper, figures before tables, and by number; experiments with no source come last."""
    source = experiment.results.config.source
    number = re.search(r"\d+", source)
    return not source, source.partition(" ")[0], "Table" in source, int(number[0]) if number else 0, experiment.name


def _reconstructions(experiments: list[_Experiment]) -> list[str]:
    used = {(each.results.config.task, cell.name) for each in experiments for cell in each.results.cells}
    lines = []
    for task, table in METHODS.items():
        if names := [name for name in table if (task, name) in used and solver_class(task, name).card.reconstruction]:
            lines.append(f"- {task}: " + ", ".join(f"`{name}`" for name in names))
    heading = (
        "These methods are **reconstructions**: we could not check them in full against their authors' equations or "
        "programs, so a verdict about one is a verdict about our version of it."
    )
    return [heading, "\n".join(lines)] if lines else []


def _questions(experiments: list[_Experiment]) -> list[str]:
    rows, verdicts = defaultdict(list), defaultdict(list)
    for experiment in experiments:
        for text, question in {claim.text: claim.question for claim in experiment.results.config.claims}.items():
            if question and (findings := experiment.claims.get(text)):
                verdicts[question].append(overall([finding.verdict for finding in findings]))
                rows[question].append(
                    [experiment.link, _text(text).rstrip("."), _ratios(findings), experiment.verdict(text)]
                )
    header = ["Experiment", "Claim", "Ratio of losses", "Verdict"]
    parts = []
    for question, lines in rows.items():
        parts += [f"## {_text(question)}", f"The claims that bear on this ({_tally(verdicts[question])}):"]
        parts.append(markdown(header, lines))
    return parts


def _tally(verdicts: list[str]) -> str:
    return "; ".join(f"{verdict}: {count}" for verdict, count in Counter(verdicts).most_common())


def _section(experiment: _Experiment, page: Path) -> list[str]:
    summary = experiment.results.summary
    picture = quote(Path(os.path.relpath(experiment.figure, page.parent)).as_posix())
    parts = [
        f'<a id="{quote(experiment.name)}"></a>',
        f"### {experiment.heading}",
        f"![{experiment.heading}]({picture})",
    ]
    if shortfall := experiment.results.shortfall():
        parts.append(f"**Unfinished**: {shortfall}.")
    if experiment.stale:
        parts.append(f"**Stale**: the code of {_text(', '.join(experiment.stale))} has changed since this run.")
    if failures := summary["failures"].sum():
        parts.append(f"**{failures:,} trials raised errors**, and the comparisons leave them out.")
    for claim, findings in experiment.claims.items():
        rows = [
            [_text(each.method), _text(each.rival), _text(each.metric), _ratios([each]), each.limit, each.verdict]
            for each in findings
        ]
        table = markdown(["Method", "Against", "Loss", "Ratio (95% interval)", "Limit", "Verdict"], rows)
        parts.append(f"{_text(claim).rstrip('.')}. Verdict: {experiment.verdict(claim)}.")
        tally = _tally([each.verdict for each in findings])
        parts.append(f"<details><summary>Comparisons ({tally})</summary>\n\n{table}\n\n</details>")
    return parts


def _ratios(findings: list[Finding]) -> str:
    judged = sorted((finding for finding in findings if finding.points), key=lambda finding: finding.ratio)
    if not judged:
        return "-"
    low, high = judged[0], judged[-1]
    if low is high and low.ratio_low == low.ratio_high:
        return cell_text(low.ratio)
    if low is high:
        return f"{cell_text(low.ratio)} ({cell_text(low.ratio_low)} to {cell_text(low.ratio_high)})"
    ends = [_text(end.method if low.rival == high.rival else f"against {end.rival}") for end in (low, high)]
    return f"from {cell_text(low.ratio)} ({ends[0]}) to {cell_text(high.ratio)} ({ends[1]})"


def _text(text: str) -> str:
    """Users' text, safe from being read as Markdown, mathematics or HTML."""
    return re.sub(r"[\\`*_\[\]<>|$~&]|^[-+#=]", r"\\\g<0>", " ".join(text.split()))

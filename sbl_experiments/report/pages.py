"""The report's pages, as Markdown."""

from collections import defaultdict
from collections.abc import Collection
from urllib.parse import quote

from sbl_experiments.experiments.config import EQUIVALENT_WITHIN
from sbl_experiments.experiments.judged import UNSETTLED, Judged
from sbl_experiments.experiments.verdicts import EQUIVALENT, FAILS, HOLDS, MIN_TRIALS, NOT_JUDGED, UNDECIDED
from sbl_experiments.figures.tables import cell_text, markdown, tables
from sbl_experiments.registry import METHODS, solver_class
from sbl_experiments.report.study import Experiment, Paper
from sbl_experiments.report.text import SHOWN_VERDICTS, escaped, ratio_text, reason, tally

# The folder of the pictures, beside the first page.
PICTURES = "figures"

_Claims = list[tuple[Experiment, Judged]]

_LEAD = """\
What held, what did not, and why. Each number is one method's loss over another's on the same trials, with its 95%
interval: **below 1 favours the claim**."""

_METHOD = f"""\
## How claims are judged

A claim says that some methods beat others, so orderings are compared, and not a paper's plotted values. Each comparison
is the geometric mean, over the claim's points, of the ratio of two losses, with a paired bootstrap interval. Its limit
is 1, unless the claim has a margin.

| Verdict | Meaning |
| --- | --- |
| {HOLDS} | Every comparison's interval is below its limit. |
| {FAILS} | At least one is wholly above it. |
| {EQUIVALENT} | None can be a loss, and at least one lies within {EQUIVALENT_WITHIN:.0%} of 1 (or the claim's \
`equivalent_within`): a tie. |
| {UNDECIDED} | None fails, and at least one is too wide to say. More trials would tell. |
| {UNSETTLED} | `sblx recheck` gave another verdict, on another seed and with tolerances ten times tighter. |
| {NOT_JUDGED} | A method was not run, or a point has fewer than {MIN_TRIALS} trials that both methods answered. |

A trial in which a method raised an error counts as its worst possible answer. Intervals are not widened for the number
of comparisons. `sblx report` writes these pages from the stored results."""


def first_page(papers: list[Paper], folder: str) -> str:
    """The headline verdicts. The other pages are in `folder`, beside this one."""
    parts = ["# Reproduction report", _LEAD]
    for paper in papers:
        page = f"{quote(folder)}/{quote(paper.file_name)}"
        parts.append(f"## {escaped(paper.title)}")
        if not paper.claims:
            parts.append(f"No claims. See [the figures and tables]({page}).")
            continue
        headlines = [each for each in paper.claims if each[1].claim and each[1].claim.headline]
        parts.append(_verdict_table(paper, headlines or paper.claims, f"{quote(folder)}/"))
        parts.append(f"[All claims, figures and tables]({page}) ({_tally(paper.claims)}).{_warning(paper)}")
    return "\n\n".join([*parts, _METHOD]) + "\n"


def paper_page(paper: Paper, first: str, pictured: Collection[str]) -> str:
    """All of one paper's claims, figures and tables. `pictured` names the experiments that have a picture."""
    parts = [f"# {escaped(paper.title)}"]
    if paper.claims:
        rechecked = sum(judged.recheck is not None for _, judged in paper.claims)
        parts.append(
            f"Verdicts ({_tally(paper.claims)}). A ratio below 1 favours its claim; the "
            f"[first page](../{quote(first)}#how-claims-are-judged) gives the rule. `sblx recheck` has tried "
            f"{rechecked} of the {len(paper.claims)} claims again."
        )
    parts += _reconstructions(paper)
    questions: dict[str, _Claims] = defaultdict(list)
    for experiment, judged in paper.claims:
        questions[judged.claim.question if judged.claim else ""].append((experiment, judged))
    if plain := questions.pop("", None):
        parts += ["## The claims", _verdict_table(paper, plain)]
    for question, claims in questions.items():
        parts += [f"## {escaped(question)}", _verdict_table(paper, claims)]
    parts.append("## The experiments")
    for experiment in paper.experiments:
        parts += _section(experiment, experiment.name in pictured)
    return "\n\n".join(parts) + "\n"


def _tally(claims: _Claims) -> str:
    return tally(judged.verdict for _, judged in claims)


def _warning(paper: Paper) -> str:
    names = [escaped(each.name) for each in paper.experiments if each.stale or each.results.shortfall()]
    return f" **Stale or unfinished**: {', '.join(names)}." if names else ""


def _verdict_table(paper: Paper, claims: _Claims, prefix: str = "") -> str:
    rows = []
    for experiment, judged in sorted(claims, key=lambda each: SHOWN_VERDICTS.index(each[1].verdict)):
        link = f"[{escaped(experiment.place or experiment.name)}]({prefix}{paper.address(experiment)})"
        rows.append(
            [
                experiment.verdict(judged),
                f"{escaped(judged.text).rstrip('.')} ({link})",
                reason(experiment.results, judged),
            ]
        )
    return markdown(["Verdict", "Claim", "Why"], rows)


def _reconstructions(paper: Paper) -> list[str]:
    used = {(each.results.config.task, cell.name) for each in paper.experiments for cell in each.results.cells}
    names = dict.fromkeys(
        f"`{name}`"
        for task, table in METHODS.items()
        for name in table
        if (task, name) in used and solver_class(task, name).card.reconstruction
    )
    text = (
        "These methods are **reconstructions**: we could not check them in full against their authors' equations or "
        f"programs, so a verdict about one is a verdict about our version of it: {', '.join(names)}."
    )
    return [text] if names else []


def _section(experiment: Experiment, pictured: bool) -> list[str]:
    results = experiment.results
    heading = escaped(": ".join(filter(None, [experiment.place, results.config.title or experiment.name])))
    parts = [f'<a id="{quote(experiment.name)}"></a>', f"### {heading[:1].upper()}{heading[1:]}"]
    if pictured:
        parts.append(f"![{heading}](../{PICTURES}/{quote(experiment.name)}.png)")
    parts.append(f"Config: {escaped(experiment.name)}.")
    if shortfall := results.shortfall():
        parts.append(f"**Unfinished**: {shortfall}.")
    if experiment.stale:
        parts.append(f"**Stale**: the code of {escaped(', '.join(experiment.stale))} has changed since this run.")
    if failures := results.summary["failures"].sum():
        parts.append(f"**{failures:,} trials raised errors**, and each counts as the worst answer.")
    for judged in experiment.claims:
        parts.append(f"{escaped(judged.text).rstrip('.')}. Verdict: {experiment.verdict(judged)}.")
        parts.append(_folded(f"Comparisons ({tally(each.verdict for each in judged.findings)})", _comparisons(judged)))
    if not results.config.plot.picture:
        shown = []
        for table in tables(results):
            header, *rows = ([_cell(value) for value in row] for row in (table.header, *table.rows))
            shown += [f"{escaped(table.caption)}.", markdown(header, rows)]
        parts.append(_folded("The plotted values", "\n\n".join(shown)))
    return parts


def _comparisons(judged: Judged) -> str:
    rows = [
        [
            *map(escaped, (each.method, each.rival, each.metric)),
            ratio_text(each),
            each.limit,
            each.verdict + (f": {escaped(each.note)}" if each.note else ""),
        ]
        for each in judged.findings
    ]
    return markdown(["Method", "Against", "Loss", "Ratio (95% interval)", "Limit", "Verdict"], rows)


def _cell(value: object) -> str:
    # A leading minus starts no list inside a table.
    return escaped(cell_text(value)).replace("\\-", "-", 1)


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"

"""A result folder with its claims' verdicts, as the report and `sblx recheck` tell them."""

from collections import defaultdict
from dataclasses import dataclass

from sbl_experiments.experiments.claims import judge
from sbl_experiments.experiments.config import Claim
from sbl_experiments.experiments.recheck import Recheck, recheck_folder, tightened
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.saved_tables import saved_table
from sbl_experiments.experiments.verdicts import Finding, overall

UNSETTLED = "unsettled"


@dataclass(frozen=True)
class Judged:
    """One claim, with all that was found about it."""

    text: str
    findings: list[Finding]
    claim: Claim | None  # None for one that is read off a picture
    recheck: Recheck | None

    @property
    def first_verdict(self) -> str:
        """From the run itself."""
        return overall(self.findings)

    @property
    def verdict(self) -> str:
        """That of the run, or `unsettled` if the recheck gave another."""
        return UNSETTLED if self.recheck and self.recheck.unsettles(self.first_verdict) else self.first_verdict


def judged_claims(results: Results) -> list[Judged]:
    """In the config's order."""
    claims, rechecks = {claim.text: claim for claim in results.config.claims}, _rechecks(results)
    return [Judged(text, found, claims.get(text), rechecks.get(text)) for text, found in _by_claim(results).items()]


def _by_claim(results: Results) -> dict[str, list[Finding]]:
    """A folder that came without its trials gives the comparisons that were saved from them."""
    if results.store.folder.exists():
        findings = judge(results)
    else:
        saved = saved_table(results.folder, "claims")
        findings = [] if saved is None else [Finding(**row) for row in saved.to_dict("records")]
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.claim].append(finding)
    return grouped


def _rechecks(results: Results) -> dict[str, Recheck]:
    """None from a recheck that is unfinished, or was of another config or other code."""
    folder = recheck_folder(results.folder)
    if not (folder / "manifest.json").exists():
        return {}
    again = Results.open(folder)
    codes = {(cell.label, cell.code) for cell in results.cells}
    expected, found = (
        config.model_dump(mode="json", exclude={"trials", "plot", "title", "source", "claims"})
        for config in (tightened(results.config), again.config)
    )
    if found != expected or again.shortfall() or any((cell.label, cell.code) not in codes for cell in again.cells):
        return {}
    fewer = sum(again.trials) < sum(results.trials)
    changed = {claim.text for claim in results.config.claims if claim not in again.config.claims}
    return {text: Recheck(overall(each), fewer) for text, each in _by_claim(again).items() if text not in changed}

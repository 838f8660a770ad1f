"""What users' code read while it computed a folder's trials, which no key could hold in advance.

When such a file has changed, or not all of them could be seen, the code's keys move on to a new generation. So its
stored trials are stale like any others: not used, and kept until `sblx clean`.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.experiments.own.routine import Reading
from sbl_experiments.experiments.plan import Plan
from sbl_experiments.experiments.store import check_format
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import relative_path, write_atomically

FORMAT_VERSION = 1


class Ledger:
    """`trials/_reads.json`: an entry for each fingerprint of code, with paths from the result folder."""

    def __init__(self, result_dir: Path) -> None:
        self._folder, self._path = result_dir, result_dir / "trials" / "_reads.json"
        self._entries: dict[str, dict[str, Any]] = {}
        self.notices: list[str] = []
        try:
            if self._path.exists():
                content = json.loads(self._path.read_bytes())
                check_format(content["format_version"], self._path)
                self._entries = content["code"]
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(f"{self._path} is damaged; delete {self._path.parent}, and run the config again") from None

    def renewed(self, plan: Plan) -> Plan:
        """The plan for a run that starts now."""
        for code, cell in {cell.code: cell for cell in plan.cells if cell.code in self._entries}.items():
            entry = self._entries[code]
            if entry["unseen"]:
                self.notices.append(
                    f"{cell.label} is computed afresh, since its code {entry['unseen']}. To reuse its trials, list "
                    "the files that it reads in that way under `watch` in its entry (`watch: []` if there are none)."
                )
            if entry["unseen"] or self._changed(entry, missing_counts=True):
                self._entries[code] = {"generation": entry["generation"] + 1, "files": {}, "unseen": ""}
        return self.as_stored(plan)

    def as_stored(self, plan: Plan) -> Plan:
        """The plan, with the keys of the latest generation."""

        def key_of(key: str) -> str:
            generation = self._entries.get(key.partition("-")[2], {}).get("generation")
            return f"{key}.{generation}" if generation else key

        if not self._entries:
            return plan
        cells = [replace(cell, key=key_of(cell.key)) for cell in plan.cells]
        jobs = {key_of(key): replace(job, key=key_of(key)) for key, job in plan.jobs.items()}
        return replace(plan, cells=cells, jobs=jobs)

    def note(self, readings: Mapping[str, list[Reading]]) -> None:
        """Record what a worker's jobs have read, by their keys, before their trials are stored."""
        if not any(readings.values()):
            return
        for key, reading in ((key, reading) for key, several in readings.items() for reading in several):
            if reading.files or reading.unseen:
                entry = self._entries.setdefault(_code_of(key), {"generation": 0, "files": {}, "unseen": ""})
                entry["unseen"] = entry["unseen"] or reading.unseen
                for path, known in reading.files.items():
                    # Workers that saw two versions of a file leave a digest that nothing can match.
                    if entry["files"].setdefault(name := relative_path(path, self._folder), known) != known:
                        entry["files"][name] = "changed during the run"
        content = json.dumps({"format_version": FORMAT_VERSION, "code": self._entries}, indent=1).encode()
        if self._entries and not (self._path.exists() and self._path.read_bytes() == content):
            write_atomically(self._path, content)

    def files_of(self, key: str) -> list[Path]:
        """Those recorded for a key's code."""
        return [(self._folder / name).resolve() for name in self._entries.get(_code_of(key), {}).get("files", ())]

    def has_changed(self, key: str) -> bool:
        """Whether a file recorded for a key's code is there, and differs."""
        return (code := _code_of(key)) in self._entries and self._changed(self._entries[code], missing_counts=False)

    def _changed(self, entry: dict[str, Any], missing_counts: bool) -> bool:
        files = {self._folder / name: known for name, known in entry["files"].items()}
        return any(path_digest(path) != known for path, known in files.items() if missing_counts or path.exists())


def _code_of(key: str) -> str:
    return key.partition("-")[2].partition(".")[0]

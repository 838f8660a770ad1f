"""`make bench`: measure, print, and rewrite the docs' tables. Run it on an idle machine.

`make bench PARTS="targets engine"` does only those parts.
"""

import os
import sys
import time
import traceback
from pkgutil import resolve_name

SPEED = {
    name: f"{name}:table" for name in ("targets", "peers", "methods", "evidence", "engine", "own_methods", "recordings")
}
SPEED |= {"recovery_speed": "recovery:speed_table"}
SPEED |= {name: f"methods:{name}_table" for name in ("arrays", "counting")}
PARTS = SPEED | {f"{name}_audio": f"audio_accuracy:{name}_table" for name in ("measured", "simulated", "steady")}
PARTS |= {f"robust_{name}": f"robust:{name}_table" for name in ("flaws", "told", "misdescribed", "speed")}
PARTS |= {name: f"{name}:table" for name in ("intervals", "convergence")}
PARTS |= {f"recovery_{name}": f"recovery:{name}_table" for name in ("accuracy", "hard_cases")}
PARTS |= {"main_config": "engine:main_config_table"}


def main(parts: list[str]) -> None:
    """Each part's table goes where a page has `<!-- measured: part -->`. One that fails leaves its table as it was."""
    if parts == ["list"]:
        print(*PARTS, sep="\n")
        return
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"unknown part {unknown.pop()!r}; choose from: {', '.join(PARTS)}")
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # before NumPy is imported

    from docs.update_reference import DOCS, fill
    from sbl_experiments.experiments.manifest import hardware

    tables, failed = {"hardware": "{processor}, {cores} cores, {system}.".format(**hardware())}, []
    for part in parts:
        began = time.perf_counter()
        try:
            tables[part] = resolve_name(f"benchmarks.{PARTS[part]}")()
        except Exception:
            traceback.print_exc()
            failed.append(part)
            continue
        print(f"\n{part}, in {time.perf_counter() - began:.0f} s:\n\n{tables[part]}", flush=True)
        for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
            if f"<!-- measured: {part} -->" in (text := page.read_text("utf-8")):
                page.write_text(fill(text, "measured", tables.get), "utf-8")
    if failed:
        sys.exit(f"these parts failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SPEED))

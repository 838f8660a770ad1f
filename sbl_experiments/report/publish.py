"""Write the report, with copies of its pictures, so that it reads without the results."""

from pathlib import Path

from sbl_experiments.drawing import write_figure
from sbl_experiments.report.pages import PICTURES, first_page, paper_page
from sbl_experiments.report.study import Experiment, read_papers
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically


def publish(results_dir: Path, figures: Path, page: Path) -> list[Path]:
    """Write `page`, a page for each paper in a folder of its name, and the pictures beside it. Returns the pages."""
    if not page.suffix or page.is_dir():
        raise InputError(f"--out: {page} is no name for a page; give one that ends in .md, as docs/reproduction.md")
    papers, folder = read_papers(results_dir), page.with_suffix("")
    for paper in papers:
        pictured = [each.name for each in paper.experiments if _copy_picture(each, figures, page.parent / PICTURES)]
        write_atomically(folder / paper.file_name, paper_page(paper, page.name, pictured).encode())
    write_atomically(page, first_page(papers, folder.name).encode())
    return [page, *(folder / paper.file_name for paper in papers)]


def _copy_picture(experiment: Experiment, figures: Path, folder: Path) -> bool:
    """Results that came without their trials keep the figure that came with them, if one did."""
    picture = figures / f"{experiment.name}.png"
    if experiment.results.store.folder.exists():
        write_figure(experiment.results, figures, reuse=True, formats=["png"])
    if picture.is_file():
        write_atomically(folder / picture.name, picture.read_bytes())
    return picture.is_file()

"""A run's figure and tables as HTML, which is how a notebook shows its result."""

import base64
from html import escape

from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.tables import cell_text, tables


def html(results: Results, png: bytes) -> str:
    """Then what went wrong, which a quiet run would otherwise leave unsaid. Users' text stays text."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    parts = [f'<img alt="The figure" style="max-height: 30em" src="{source}">']
    for table in tables(results):
        head = "".join(f"<th>{escape(cell_text(value))}</th>" for value in table.header)
        rows = ("".join(f"<td>{escape(cell_text(value))}</td>" for value in row) for row in table.rows)
        body = "".join(f"<tr>{row}</tr>" for row in (head, *rows))
        parts.append(f"<table><caption>{escape(table.caption)}</caption>{body}</table>")
    for label, rows in results.summary.groupby("method", sort=False):
        if failures := rows["failures"].sum():
            first = next(filter(None, rows["first_error"]))
            parts.append(f"<p>{escape(f'{label} raised in {failures:,} trials, first {first}')}</p>")
        if reason := next(filter(None, rows["skipped"]), ""):
            parts.append(f"<p>{escape(f'{label} is skipped where it {reason}')}</p>")
    # A notebook would read the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

"""The report: a first page of verdicts, and a page of details for each paper. It neither judges nor draws."""

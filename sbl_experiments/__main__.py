"""`python -m sbl_experiments` is `sblx`."""

from sbl_experiments.cli.app import main

main()

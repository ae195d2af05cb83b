"""`python -m sellion`."""

from sellion.cli import main

main()

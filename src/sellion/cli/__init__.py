"""The `sellion` command. It imports nothing heavy until it has work to do."""

from sellion.cli.app import main

__all__ = ["main"]

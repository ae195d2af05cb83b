"""`sellion evaluate`: the papers' experiments on public data sets. See docs/evaluate.md."""

import typer

app = typer.Typer(
    help="Repeat the papers' experiments on public data sets.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

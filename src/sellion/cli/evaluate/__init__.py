"""`sellion evaluate`: the papers' experiments on public data sets. See docs/evaluate.md."""

import typer

from sellion.cli.evaluate import expression, labels, pose, recognition

app = typer.Typer(
    help="Repeat the papers' experiments on public data sets.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command(no_args_is_help=True)(pose.pose)
app.command(no_args_is_help=True)(pose.clutter)
app.command(no_args_is_help=True)(labels.labels)
app.command(no_args_is_help=True)(expression.expression)
app.command(no_args_is_help=True)(recognition.rectified)
app.command(no_args_is_help=True)(recognition.verify)
app.command(no_args_is_help=True)(recognition.identify)

"""The options of ``quickbag info``."""

from pathlib import Path

import click


@click.command("info")
@click.argument("model", type=Path)
def print_model_info(model: Path) -> None:
    """Describe a model file."""
    from quickbag._cli import info

    click.echo(info.describe_model(model))

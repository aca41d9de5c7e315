"""Lists ``quickbag run`` in the help. `main` starts it without click."""

import click

from quickbag._cli.launcher import SUMMARY, launch_program


@click.command(
    "run",
    help=SUMMARY,
    add_help_option=False,
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run_program(arguments: tuple[str, ...]) -> int:
    return launch_program(list(arguments))

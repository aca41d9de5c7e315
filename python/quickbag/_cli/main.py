"""Entry point of the ``quickbag`` command."""

import gc
import os
import signal
import sys
import warnings
from importlib.util import find_spec

from quickbag._cli.launcher import launch_program
from quickbag._cli.messages import print_message

INTERRUPTED_STATUS = 130
GC_THRESHOLD = 100_000
REQUIRED_MODULES = ("click", "pyarrow", "python_calamine", "tqdm")


def main() -> int:
    """Run the command in this process, and return its exit status."""
    # This precedes every change to the process, which the program would inherit.
    if sys.argv[1:2] == ["run"]:
        return launch_program(sys.argv[2:])
    if missing := [name for name in REQUIRED_MODULES if find_spec(name) is None]:
        print_message(
            f"the command needs {' and '.join(missing)}. Install quickbag with its 'cli' extra."
        )
        return 1
    # As exceptions, these signals remove the temporary files. `nohup` sets SIGHUP to be ignored.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    warnings.showwarning = _show_warning
    # OpenBLAS's idle threads spin after NumPy is imported, and take a core from the reader.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Collections during the imports and at exit free nothing, and take a tenth of a short run.
    gc.set_threshold(GC_THRESHOLD)
    status = run_command(sys.argv[1:])
    gc.freeze()
    return status


def run_command(arguments: list[str]) -> int:
    """Run the command line `arguments`, print any error as one line, and return the exit status."""
    import click

    from quickbag._cli.commands import cli

    try:
        return cli.main(arguments, prog_name="quickbag", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        print_message(error.format_message())
        return error.exit_code
    except click.Abort:
        print_message("interrupted")
        return INTERRUPTED_STATUS
    except Exception as error:
        print_message(str(error) or type(error).__name__)
        return 1


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    advice = "Pass analyzer=quickbag.Analyzer()"
    print_message(str(message).replace(advice, "Leave out --sklearn-tokens"))

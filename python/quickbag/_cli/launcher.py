"""``quickbag run``, which needs only the standard library.

It starts a new interpreter rather than imitating one with `runpy`, so the program's tracebacks,
``__main__``, signals and exit status are Python's own. `run_hook` applies the patch there.
"""

import os
import signal
import sys

from quickbag._cli.messages import print_message
from quickbag._cli.run_hook import sitecustomize

SUMMARY = "Run a Python program with scikit-learn's text classes on quickbag's engine."
HELP = f"""\
Usage: quickbag run SCRIPT [ARGUMENTS]...
       quickbag run -m MODULE [ARGUMENTS]...
       quickbag run -c CODE [ARGUMENTS]...

  {SUMMARY}

  The program runs as under python. It and its worker processes call quickbag.patch_sklearn()
  when they first import scikit-learn."""
USAGE_STATUS = 2


def launch_program(arguments: list[str]) -> int:
    """Replace this process with ``python *arguments``, or return an exit status."""
    if not arguments or arguments[0] in ("-h", "--help"):
        print(HELP, file=sys.stdout if arguments else sys.stderr)
        return 0 if arguments else USAGE_STATUS
    first = arguments[0]
    # Some of the interpreter's other options, such as -I, would disable the hook.
    if first.startswith("-") and first not in ("-", "--") and first[:2] not in ("-m", "-c"):
        print_message(
            f"run expects a script, -m MODULE or -c CODE; got {first}. Set the interpreter's "
            "options with its environment variables, such as PYTHONUNBUFFERED or PYTHONWARNINGS."
        )
        return USAGE_STATUS
    search_path = [os.path.dirname(sitecustomize.__file__), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        sitecustomize.PREFIX_VARIABLE: sys.prefix,
    }
    command = [sys.executable, *arguments]
    if sys.platform != "win32":
        os.execve(sys.executable, command, environment)
    import subprocess

    # Windows cannot replace a process. Its console sends Ctrl-C to the child too.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=environment)

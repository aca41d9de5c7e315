"""Helpers for tests that need a separate process."""

import os
import subprocess
import sys
import textwrap

import pytest


def run_python(code, timeout=None, **env):
    """Run `code` in a new interpreter with the extra variables `env`, and return its stdout."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals or /proc")

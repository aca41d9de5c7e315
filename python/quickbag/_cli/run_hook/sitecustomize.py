"""Calls `patch_sklearn` when a program under ``quickbag run`` first imports scikit-learn.

Python imports this module at startup, in the program and in each process that it starts. Importing
scikit-learn here would slow them all, and precede settings such as OMP_NUM_THREADS in the program.
A child process may be another version of Python, so this file uses no recent syntax.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

PREFIX_VARIABLE = "QUICKBAG_RUN_PREFIX"
"""Holds ``sys.prefix`` of the environment to patch. Another may lack quickbag."""
# If a quickbag module were first to import scikit-learn, the patch would import it in a cycle.
TRIGGER_PACKAGES = ("sklearn", "quickbag")


class PatchingFinder:
    """Applies the patch after the first of TRIGGER_PACKAGES has been executed."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in TRIGGER_PACKAGES:
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, None) for finder in later_finders)), None)
        if spec is None or spec.loader is None:
            return spec
        execute_module = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute_module(module)
            if self in sys.meta_path:
                sys.meta_path.remove(self)
                import_module("quickbag").patch_sklearn()

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


if __name__ == "sitecustomize":
    sys.path.remove(os.path.dirname(__file__))
    if os.environ.get(PREFIX_VARIABLE) == sys.prefix:
        sys.meta_path.insert(0, PatchingFinder())
    # Run the module that this one hides. If there is none, `site` ignores the ImportError.
    del sys.modules[__name__]
    import_module(__name__)

"""``python -m quickbag``."""

import sys

from quickbag._cli.main import main

if __name__ == "__main__":
    sys.exit(main())

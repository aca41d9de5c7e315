import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("comparison", "fuzz", "processes")

settings.register_profile(
    "quickbag",
    max_examples=int(os.environ.get("QUICKBAG_EXAMPLES", 300)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quickbag")

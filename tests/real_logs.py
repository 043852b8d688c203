"""Public logs that are not part of the repository. CONTRIBUTING.md says where they come from."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("REAL_LOGS", ""))
SURVEY = FOLDER / "ocg_study1_batched_thompson.csv"

needed = pytest.mark.skipif("REAL_LOGS" not in os.environ, reason="REAL_LOGS names no folder")

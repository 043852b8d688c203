import os
import signal
from pathlib import Path

os.environ.setdefault("MPLBACKEND", "Agg")
# Shared by all test processes, so that each kernel is compiled once, and kept out of the user's.
os.environ.setdefault(
    "ADAPTIVE_BIAS_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "kernels")
)
# A background job starts with it ignored, and the tests that interrupt work would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

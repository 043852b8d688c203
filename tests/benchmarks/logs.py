"""Time `adaptive-bias analyze` on 10 million rows, and on 5,000 arms, with its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

LOGS = {
    "10 million rows": "SELECT i AS t, 'arm ' || (hash(i) % 5) AS variant, "
    "(random() < 0.1)::INT AS converted FROM range(10000000) AS rows(i)",
    "5,000 arms in 20 batches": "SELECT i // 5000 AS batch, 'arm ' || (i % 5000) AS variant, "
    "50 + hash(i) % 50 AS users, hash(i + 1) % 20 AS conversions FROM range(100000) AS rows(i)",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for name, query in LOGS.items():
            duckdb.sql(query).write_csv(str(path))
            start = time.perf_counter()
            command = [sys.executable, "-m", "adaptive_bias", "analyze", path]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            print(f"{name}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")

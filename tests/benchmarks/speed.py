"""Time the whole product, and print the tables of docs/speed.md.

Run it with nothing else busy: python tests/benchmarks/speed.py [SECTION ...]
"""

import subprocess
import sys
from pathlib import Path

SECTIONS = {
    "headlines": "against_loops",
    "floor": "against_loops",
    "libraries": "against_loops",
    "rules": "against_loops",
    "arms": "scale",
    "lengths": "scale",
    "threads": "scale",
    "overheads": "features",
    "calls": "features",
    "commands": "features",
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()}. Choose from {', '.join(SECTIONS)}.")
    for section in sys.argv[1:] or SECTIONS:
        # A process each, so that none inherits another's memory.
        code = f"from {SECTIONS[section]} import {section}; {section}()"
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)

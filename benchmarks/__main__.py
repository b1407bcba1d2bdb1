"""python -m benchmarks [SECTION ...] prints each section's table as Markdown."""

import sys
import warnings
from importlib import import_module

QUICK = (
    "statistic",
    "default",
    "functions",
    "screening",
    "planning",
    "samples",
    "explorer",
    "r_routes",
)
SLOW = (
    "devices",
    "scale",
    "accuracy",
    "simulations",
    "findings",
    "designs",
    "given",
    "causal",
    "selection",
)

warnings.simplefilter("ignore")
if __name__ == "__main__":
    for section in sys.argv[1:] or QUICK:
        name, _, part = section.partition(".")
        if name not in QUICK + SLOW:
            sys.exit(f"Sections: {', '.join(QUICK)} (the default); {', '.join(SLOW)} (slow).")
        getattr(import_module(f"benchmarks.{name}"), part or "main")()

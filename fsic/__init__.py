"""Are X and Y related, in any way, and where?"""

from importlib import import_module
from types import ModuleType

from fsic import datasets
from fsic.analyses.power import Power, power, sample_size
from fsic.analyses.screen import screen
from fsic.analyses.selection.select import Selection, select
from fsic.engine.result import Result
from fsic.explain.region import Region
from fsic.locations.locations import Locations
from fsic.locations.surfaces import Surfaces
from fsic.methods.approximate import nystrom_hsic_test, rdc_test, rff_hsic_test
from fsic.methods.hsic import hsic_test
from fsic.methods.nfsic import nfsic_test, optimize_locations
from fsic.methods.statistics import fsic_statistic, nfsic_statistic, witness
from fsic.methods.two_sample import two_sample_test
from fsic.plots.report import report
from fsic.plots.screen import plot_screen
from fsic.runtime.checks import DataWarning

__version__ = "0.2.0"
__all__ = [
    "DataWarning",
    "Locations",
    "Power",
    "Region",
    "Result",
    "Selection",
    "Surfaces",
    "datasets",
    "fsic_statistic",
    "hsic_test",
    "nfsic_statistic",
    "nfsic_test",
    "nystrom_hsic_test",
    "optimize_locations",
    "plot_screen",
    "power",
    "rdc_test",
    "report",
    "rff_hsic_test",
    "sample_size",
    "screen",
    "select",
    "two_sample_test",
    "witness",
]


def __getattr__(name: str) -> ModuleType:
    # These need extras, so they load when first used.
    if name in ("widgets", "r_bridge", "sklearn", "causal"):
        return import_module(f"fsic.{name}")
    raise AttributeError(f"module 'fsic' has no attribute {name!r}")

"""Wang and Zaman's choice-engagement-time model: simulation, Bayesian fitting and analyses.

Figures are in `prefbandit.cet.plots`, which loads matplotlib.
"""

from prefbandit.cet.analyses import pair_table, symmetry_test, time_correlation
from prefbandit.cet.comparison import compare
from prefbandit.cet.draws import Draws
from prefbandit.cet.drift_diffusion import DriftDiffusion
from prefbandit.cet.fitting import Fit, entropy, fit
from prefbandit.cet.model import (
    MODELS,
    bradley_terry_bias,
    choice_probability,
    engagement,
    mean_decision_seconds,
    time_log_density,
)
from prefbandit.cet.poisson_counter import PoissonCounter
from prefbandit.cet.sampling import sample
from prefbandit.cet.segments import jaccard, segments
from prefbandit.cet.simulation import STUDENTS, WORKERS, Population, Simulated, simulate

__all__ = [
    "MODELS",
    "STUDENTS",
    "WORKERS",
    "Draws",
    "DriftDiffusion",
    "Fit",
    "PoissonCounter",
    "Population",
    "Simulated",
    "bradley_terry_bias",
    "choice_probability",
    "compare",
    "engagement",
    "entropy",
    "fit",
    "jaccard",
    "mean_decision_seconds",
    "pair_table",
    "sample",
    "segments",
    "simulate",
    "symmetry_test",
    "time_correlation",
    "time_log_density",
]

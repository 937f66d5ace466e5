import numpy as np
import pandas as pd
import pytest

from prefbandit import diffusion


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def recorded(rng):
    """Answers to random pairs by a diffusion whose logit gaps are those of `utilities`."""

    def make(utilities, count, respondent=""):
        left = rng.integers(len(utilities), size=count)
        right = (left + rng.integers(1, len(utilities), size=count)) % len(utilities)
        signs, seconds = diffusion.simulate((utilities[left] - utilities[right]) / 2, 1.0, rng)
        choice = np.where(signs > 0, "left", "right")
        columns = {"left": left, "right": right, "choice": choice, "seconds": seconds + 0.4}
        return pd.DataFrame(columns).assign(respondent=respondent)

    return make

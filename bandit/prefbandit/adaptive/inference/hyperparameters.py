"""The variances and response-time parameters, which are set to their posterior mode."""

from dataclasses import dataclass, replace

import numpy as np

from prefbandit.adaptive.model.likelihood import TIME_PARAMETERS, Likelihood
from prefbandit.adaptive.model.priors import Priors
from prefbandit.adaptive.model.utility import LEVEL, LINEAR, Basis
from prefbandit.arrays import Floats
from prefbandit.settings import Form

UTILITY, READING, TASTE, DECIDING_SHARE = 0, 1, 4, 6
OWN = slice(2, 6)
SDS = slice(0, 6)
TIME = slice(6, 13)

_LONGEST_STEP = 0.7
_FIRST_STRIDE, _LONGEST_STRIDE = 0.7, 10.0
_SEPARATE_STEPS = 20


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    values: Floats
    """(13,): the log sds of utility, reading and the four own effects; the time parameters."""
    mean: Floats
    sd: Floats
    """Of each one's normal prior."""
    priors: Priors

    @classmethod
    def before_answers(
        cls, priors: Priors, form: Form, is_crowd: bool = False, timed: bool = True
    ) -> "Hyperparameters":
        is_pair = form == "pair"
        of_time = {name: getattr(priors, name) for name in TIME_PARAMETERS}
        of_time["recall"] = priors.recall if is_pair and timed else priors.hidden_recall
        normals = [
            priors.utility_sd if is_pair or is_crowd else priors.utility_sd_yes_no,
            priors.reading_sd if is_pair else priors.reading_sd_yes_no,
            *[priors.taste_sd] * 3,
            priors.pace_sd,
            *of_time.values(),
        ]
        mean, sd = np.array(normals).T
        return cls(mean, mean, sd, priors)

    @property
    def variances(self) -> Floats:
        return np.exp(2 * self.values[SDS])

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood.of(self.values[TIME], self.priors)

    def taste_variance(self, basis: Basis) -> float:
        """Of a crowd member's departure from the crowd's utility for an item."""
        return float(self.variances[OWN] @ [basis.has(LINEAR), basis.has(LEVEL), True, False])

    def moved(self, step: Floats) -> "Hyperparameters":
        return replace(self, values=self.values + step)

    def scoring_step(
        self, of_sds: Floats, scores: Floats, weight: Floats, taste_variance: float
    ) -> tuple[Floats, Floats]:
        """A step of Fisher scoring on the marginal likelihood, and each value's posterior sd.

        Args:
            of_sds: (2, 6) the slope and the information in each log sd.
            scores: (7, answers) each answer's slopes in the time parameters.
            weight: (answers,) how much each answer counts.
            taste_variance: In a crowd, by which the prior on the utilities' sd is widened.
        """
        slope = np.concatenate([of_sds[0], scores @ weight])
        information = np.diag(np.concatenate([of_sds[1], np.zeros(len(scores))]) + self.sd**-2)
        # The scores' scatter stands for their information. Most of their mean is left out of it,
        # or the steps would be shortest where the answers agree most on the way to go.
        scores = scores - 0.7 * slope[TIME, None] / (weight.sum() + 1e-9)
        information[TIME, TIME] += (scores * weight) @ scores.T
        covariance = np.linalg.inv(information)
        from_prior = self.values - self.mean
        from_prior[UTILITY] -= 0.5 * np.log1p(taste_variance)
        step = covariance @ (slope - from_prior / self.sd**2)
        return step, np.sqrt(covariance.diagonal())


class Stride:
    """Lengthens the steps of hyperparameters that keep their course, and shortens them if not.

    At first each has its own stride, which is quickest. But that turns the steps, and on a narrow
    ridge they can circle or stall for ever. So a fit that takes long goes on with one for all.
    """

    def __init__(self) -> None:
        self._last: Floats | float = 0.0
        self._factor: Floats | float = _FIRST_STRIDE
        self._steps = 0

    def along(self, step: Floats, sd: Floats) -> Floats:
        """How far to move, given a scoring step and each value's posterior sd."""
        self._steps += 1
        agreement, self._last = step * self._last, step
        if self._steps <= _SEPARATE_STEPS:
            # A long step is the first of a search, not a crawl that needs hurrying.
            growth = np.where(np.abs(step) < _LONGEST_STEP / 4, 1.3, 1.0)
            self._grow(np.where(agreement < 0, 0.5, growth))
            return np.clip(self._factor * step, -_LONGEST_STEP, _LONGEST_STEP)
        if self._steps == _SEPARATE_STEPS + 1:
            self._factor = _FIRST_STRIDE
        self._grow(0.5 if agreement @ sd**-2 < 0 else 1.3)
        move = self._factor * step
        return move / max(float(np.abs(move).max()) / _LONGEST_STEP, 1.0)

    def _grow(self, by: Floats | float) -> None:
        self._factor = np.minimum(self._factor * by, _LONGEST_STRIDE)


def sd_derivatives(
    mean: Floats, covariance: Floats, groups: Floats, weight: Floats | float = 1.0
) -> Floats:
    """(2, groups): the marginal likelihood's slope and information in each group's log sd.

    Args:
        mean: (…, k) some effects' posterior mean, over their prior sd.
        covariance: (…, k, k) their posterior covariance, in the same units.
        groups: (groups, k) 1 where an effect is in a group, and else 0.
        weight: (…, 1) the factor by which their sites were scaled down. That shrinks the means
            more than it widens the posterior, which would otherwise pass for a small sd.
    """
    size = mean.shape[-1]
    learned = (np.eye(size) - covariance).reshape(-1, size, size)
    squares = np.square(learned)
    expected = weight * learned.diagonal(axis1=1, axis2=2) + (1 - weight) * squares.sum(axis=2)
    return log_sd_derivatives(
        groups @ np.square(mean).reshape(-1, size).sum(axis=0),
        groups @ expected.sum(axis=0),
        np.vecdot(groups @ squares.sum(axis=0), groups),
    )


def log_sd_derivatives(squares: Floats, degrees_of_freedom: Floats, learned: Floats) -> Floats:
    """The same from a group's sums: of its squared means, and of the diagonal and of the squared
    entries of the identity less its covariance."""
    slope = squares - degrees_of_freedom
    return np.array([slope, 2 * learned + np.maximum(slope, 0.0)])

"""From a fit to an estimate: intervals, and the probabilities of being best."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from prefbandit.adaptive.inference import engagement
from prefbandit.adaptive.inference.ep import Approximation
from prefbandit.adaptive.inference.hyperparameters import FEATURES, RESIDUAL
from prefbandit.adaptive.model.utility import Basis
from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING, Brief, Errors, Estimate

_TAIL_FREEDOM = 12
"""Errors are given the tails of Student's t: a fit treats its spreads and habits as known, and
people as following its model, and neither is quite so."""
_HALF_INTERVAL = float(stdtrit(_TAIL_FREEDOM, 0.975))
_OUT_OF_CONTENTION = 6.0
_DRAWN_VALUES = 4_000_000


def summarise(brief: Brief, basis: Basis, fits: list[Approximation]) -> Estimate:
    fit, probability = fits[0], np.array([each.probability for each in fits])
    groups = unlinked_groups(brief, basis, fit)
    means, variances = np.stack([_moments(brief, each, groups) for each in fits], axis=1)
    utility = means[0]
    sd = np.sqrt(probability @ (variances + (means - utility) ** 2))
    order = np.argsort(-utility.round(9), kind="stable")
    p_best, confidence = _chances(brief, fits, order, utility, sd, groups)
    weights = None
    if basis.to_weights is not None:
        weights = basis.to_weights @ fit.posterior.mean[: basis.components]
    scores = engagement.engagement_intervals(engagement.beliefs(fit.kind_evidence, fit.kind_shares))
    return Estimate(
        order,
        utility,
        weights,
        utility - _HALF_INTERVAL * sd,
        utility + _HALF_INTERVAL * sd,
        p_best,
        confidence,
        dict(zip(fit.data.names, map(tuple, scores.tolist()), strict=True)),
        _diagnostics(basis, fit),
        _errors(fit, sd),
        tuple(np.flatnonzero((groups >= 0) & (groups != groups[order[0]])).tolist()),
    )


def _errors(fit: Approximation, sd: Floats) -> Errors:
    if len(sd) > 64:
        return Errors(np.zeros((len(sd), 0)), sd)
    items = np.arange(len(sd))
    values, vectors = np.linalg.eigh(fit.posterior.joint_covariance(items))
    own_sd = np.sqrt(fit.posterior.outer_variance[items])
    return Errors(vectors * np.sqrt(np.maximum(values, 0)), own_sd)


def unlinked_groups(brief: Brief, basis: Basis, fit: Approximation) -> Ints:
    """A number for each group of compared items that no answer links to the others, else −1.

    The prior alone would put such groups level with each other, more surely the larger they are.
    """
    data = fit.data
    if basis.components or not len(data):
        return np.full(brief.size, -1)
    nodes = brief.size + 1
    links = sparse.coo_array((np.ones(len(data)), (data.left, data.right % nodes)), (nodes, nodes))
    _, labels = connected_components(links, directed=False)
    compared = np.bincount(labels) > 1
    unlinked = compared[labels] & (labels != labels[NOTHING]) & (compared.sum() > 1)
    return np.where(unlinked, labels, -1)[:-1].astype(np.intp)


def group_variance(fit: Approximation) -> float:
    """Of an unlinked group's level: it may lie anywhere in twice the items' own range."""
    return 4 * float(fit.spreads.shared[RESIDUAL])


def _moments(brief: Brief, fit: Approximation, groups: Ints) -> Floats:
    """Each item's mean and variance."""
    everything = np.arange(brief.size)
    mean, variance = fit.posterior.utility(everything), fit.posterior.variance(everything)
    if brief.form == "pair":
        # Only differences are known, so utilities are given from their mean.
        with_mean = fit.posterior.covariance_with(np.full(brief.size, 1 / brief.size))
        mean -= mean.mean()
        variance += with_mean.mean() - 2 * with_mean
    return np.stack([mean, np.maximum(variance, 0.0) + group_variance(fit) * (groups >= 0)])


def _chances(
    brief: Brief, fits: list[Approximation], order: Ints, utility: Floats, sd: Floats, groups: Ints
) -> tuple[Floats, float]:
    winners = brief.size if brief.top == "all" else brief.top
    reach = _OUT_OF_CONTENTION * sd
    contends = utility + reach >= (utility - reach)[order[:winners]].min()
    contenders = order[contends[order]]
    draws = np.hstack([_draw(fit, contenders, groups[contenders]) for fit in fits])
    p_best = np.zeros(brief.size)
    p_best[contenders] = np.bincount(draws.argmax(axis=0), minlength=len(draws)) / draws.shape[1]
    if brief.top == "all":
        right = (np.diff(draws, axis=0) < 0).all(axis=0)
    else:
        right = draws[:winners].min(axis=0) > draws[winners:].max(axis=0, initial=-np.inf)
    return p_best, float(right.mean())


def _draw(fit: Approximation, items: Ints, groups: Ints) -> Floats:
    """Antithetic draws of the items' utilities, a column each, from a fixed seed."""
    posterior, rng = fit.posterior, np.random.default_rng(0)
    width = posterior.columns.shape[1]
    slots, places = np.unique(posterior.slots[items], return_inverse=True)
    latent = np.concatenate([np.arange(width), slots])
    count = round(fit.probability * np.clip(_DRAWN_VALUES // (len(items) + width), 400, 4_000))
    covariance = posterior.covariance[np.ix_(latent, latent)]
    root = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(latent)))
    joint = root @ rng.standard_normal((len(latent), count))
    noise = joint[width + places] + posterior.columns[items] @ joint[:width]
    outer = np.flatnonzero(posterior.outer_variance[items])
    outer_sd = np.sqrt(posterior.outer_variance[items[outer], None])
    noise[outer] += outer_sd * rng.standard_normal((len(outer), count))
    labels, group = np.unique(groups[groups >= 0], return_inverse=True)
    levels = np.sqrt(group_variance(fit)) * rng.standard_normal((len(labels), count))
    noise[groups >= 0] += levels[group]
    noise *= np.sqrt(_TAIL_FREEDOM / rng.chisquare(_TAIL_FREEDOM, count))
    mean = posterior.utility(items)[:, None]
    return np.hstack([mean + noise, mean - noise])


def _diagnostics(basis: Basis, fit: Approximation) -> dict[str, float]:
    habits = fit.habits
    in_choice, in_time = habits.information(fit.gaps)
    timed = ~np.isnan(fit.data.seconds) & fit.trusts_times
    kinds = [RESIDUAL, FEATURES] if basis.components else [RESIDUAL]
    diagnostics = {
        "time_information": in_time[timed].sum() / (in_choice.sum() + 1e-9),
        "lapse_rate": habits.guess_rate
        + (habits.hurry_rate + habits.interruption_rate) * timed.any(),
        "utility_sd": np.sqrt(fit.spreads.shared[kinds].sum()),
    }
    if basis.components:
        explained = fit.spreads.shared[FEATURES] / fit.spreads.shared[kinds].sum()
        diagnostics["explained_by_features"] = explained
    if fit.data.is_crowd:
        diagnostics["taste_sd"] = np.sqrt(fit.spreads.taste[kinds].sum())
    return {name: float(value) for name, value in diagnostics.items()}

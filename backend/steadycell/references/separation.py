"""Whether bulk samples fall into clearly separate groups, and which lie far from all others.

A split is judged by R², the share of its indicator's variance that the top m principal components
explain. If the n samples are one Gaussian population, those components span a uniformly random
subspace whatever the genes' covariance, so a split named in advance has R² ~ Beta(m/2, (n-m-1)/2).
Multiplying that tail by the number of splits that could have been chosen bounds the chance of
inventing one. Splits are tried in three rounds, from the fewest candidates to the most: those that
the sample sheet or the names suggest, cuts in the file's order, and any split at all.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import betainc

from steadycell.references.profiles import coordinates

FALSE_SPLIT_RATE = 0.01
_COMPONENTS = (1, 2, 3, 5, 10, 20)
# In within-group standard deviations. Cutting an even spread in two gives 3.5.
_SEPARATION = 6.0
# A smaller group that nothing names is a few unusual donors, unless it is another tissue.
_SMALLEST_SHARE, _SMALLEST_GROUP = 0.2, 3
# Distances are root-mean-square log ratios over genes. Heart and muscle are 1.0 apart, and two
# studies of one cell line 0.37.
_SMALLEST_DIFFERENCE = 0.15
TISSUE_DIFFERENCE = 0.8
# Sex separates samples cleanly through a few genes, and is variation between donors.
_FEW_GENES = 20


def find_groups(
    profiles: np.ndarray,
    suspects: Sequence[np.ndarray] = (),
    *,
    tissues_only: bool = False,
    rate: float = FALSE_SPLIT_RATE,
) -> np.ndarray:
    """A code for each sample. `suspects` are splits known in advance, as from a sample sheet.

    `rate` bounds the chance that a round splits one population.
    """
    codes = np.zeros(len(profiles), dtype=np.intp)
    waiting = [np.arange(len(profiles))]
    while waiting:
        rows = waiting.pop()
        side = _clearest_split(profiles[rows], [one[rows] for one in suspects], tissues_only, rate)
        if side is not None:
            codes[rows[side]] = codes.max() + 1
            waiting += [rows[side], rows[~side]]
    return pd.factorize(codes)[0]


def _clearest_split(
    profiles: np.ndarray, suspects: list[np.ndarray], tissues_only: bool, rate: float
) -> np.ndarray | None:
    n = len(profiles)
    if n < 4:
        return None
    scores = coordinates(profiles)
    spread, apart = np.linalg.norm(scores, axis=0), distances(scores)
    rank = int((spread > 1e-6 * max(spread[0], 1)).sum())
    bases = [scores[:, :m] / spread[:m] for m in _COMPONENTS if m <= min(max(n / 3, 1), rank)]
    # Inbred animals differ so little that a small difference can be most of their variation.
    smallest = min(_SMALLEST_DIFFERENCE, np.linalg.norm(spread) / math.sqrt(n - 1))
    named = _distinct(suspects)
    rounds = (
        (((side, basis) for basis in bases for side in named), len(named)),
        (((_best_cut(basis), basis) for basis in bases), n - 3),
        (((side, basis) for basis in bases for side in _search(basis)), 2 ** (n - 1) - n - 1),
    )
    for number, (candidates, n_splits) in enumerate(rounds):
        log_limit = math.log(rate) - math.log(max(n_splits * len(bases), 1))
        clear = [side for side, basis in candidates if _is_clear(side, basis, apart, log_limit)]
        best, most = None, 0.0
        for side in _distinct(clear):
            share, difference = min(side.mean(), 1 - side.mean()), _difference(profiles, side)
            few = share < _SMALLEST_SHARE or round(share * n) < min(_SMALLEST_GROUP, n / 2)
            needs_tissue = tissues_only or (number > 0 and few)
            large = difference >= (TISSUE_DIFFERENCE if needs_tissue else smallest)
            if large and (variance := share * (1 - share) * difference**2) > most:
                best, most = side, variance
        if best is not None:
            return best
    return None


def _distinct(sides: list[np.ndarray]) -> list[np.ndarray]:
    """Each split once, if it leaves two samples or more on each side."""
    usable = (side for side in sides if 2 <= side.sum() <= len(side) - 2)
    return list({(side == side[0]).tobytes(): side for side in usable}.values())


def _best_cut(rows: np.ndarray) -> np.ndarray:
    """The cut of these centred rows, in their order, that explains most of their variance."""
    n = len(rows)
    before = np.arange(2, n - 1)
    between = (np.cumsum(rows, axis=0)[1:-2] ** 2).sum(axis=1) / (before * (n - before))
    return np.arange(n) >= before[between.argmax()]


def _search(basis: np.ndarray) -> Iterator[np.ndarray]:
    """Local maxima of R², starting from each component and from the most extreme samples."""
    extreme = np.argsort(-(basis**2).sum(axis=1), kind="stable")[:20]
    for start in (*basis.T, *basis[extreme] @ basis.T):
        side = _two_means(start)
        for _ in range(30):
            moved = _two_means(basis @ (side @ basis))
            if (moved == side).all():
                break
            side = moved
        yield side


def _two_means(values: np.ndarray) -> np.ndarray:
    """The exact best cut of a line into two groups of at least two."""
    order = np.argsort(values, kind="stable")
    return _best_cut((values[order] - values.mean())[:, None])[np.argsort(order)]


def _is_clear(side: np.ndarray, basis: np.ndarray, apart: np.ndarray, log_limit: float) -> bool:
    (n, m), share = basis.shape, side.mean()
    unexplained = max(1 - ((side @ basis) ** 2).sum() / (n * share * (1 - share)), 1e-12)
    adjusted = unexplained * (n - 1) / (n - m - 1)
    if (1 - adjusted) / adjusted < _SEPARATION**2 * share * (1 - share):
        return False
    tail = betainc((n - m - 1) / 2, m / 2, unexplained)
    if tail == 0 or math.log(tail) < log_limit:
        return True
    # Two samples a side are seldom significant, but two tissues are plain all the same.
    across, within = apart[side][:, ~side].min(), apart[side[:, None] == side].max()
    return bool(across > max(2 * within, TISSUE_DIFFERENCE))


def _difference(profiles: np.ndarray, side: np.ndarray) -> float:
    """The distance between two groups' means, without sampling noise or the few largest genes."""
    one, other = profiles[side], profiles[~side]
    noise = one.var(axis=0, ddof=1) / len(one) + other.var(axis=0, ddof=1) / len(other)
    squares = np.sort((one.mean(axis=0) - other.mean(axis=0)) ** 2 - noise)
    kept = len(squares) - min(_FEW_GENES, len(squares) // 10)
    return math.sqrt(max(squares[:kept].mean(), 0))


def distances(scores: np.ndarray) -> np.ndarray:
    products = scores @ scores.T
    squares = products.diagonal()
    return np.sqrt((squares[:, None] + squares - 2 * products).clip(0))


def outliers(apart: np.ndarray, *, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The gross and the merely unusual samples, by distance to that many-th nearest sample.

    Leaving out a real but unusual donor would make findings look steadier than they are. So gross
    means as far as another tissue, or a dozen times the usual variance.
    """
    reach = np.sort(apart, axis=1)[:, neighbours]
    usual = np.median(reach)
    gross = (reach > max(2 * usual, 1.0)) | (reach > max(3.5 * usual, 0.5))
    return gross, ~gross & (reach > max(1.6 * usual, _SMALLEST_DIFFERENCE))

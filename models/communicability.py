"""Communicability, exp(Ŵ), and its gradient, as power series in the sparse matrix Ŵ.

The spectrum of Ŵ lies in [−1, 1], so the series are short. No term is negative, so even the
smallest entry keeps its relative precision. Columns do not interact: they are worked on in blocks
of `WIDTH`, and dense matrices here are laid out as (block, row, column within the block).
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly, poly2cheb
from numpy.polynomial.polynomial import polyint

from netensemble.models.arrays import Array, Floats
from netensemble.models.jit import inlined, jitted, kernel
from netensemble.models.simd import aligned, fma, largest, load, select, splat, store, total

WIDTH = 32
_MAX_DEGREE = 180  # of a series: by then every term has underflowed
_VALUE_TOLERANCE = 1e-14
_GRADIENT_TOLERANCE = 2e-12
_DEGREES = (12, 13, 14, 15, 16, 17, 18, 20, 24, 32, 48, 64, 96, 144)  # of the gradient's polynomial
# What each leaves out of the derivative: the first Chebyshev coefficient that it drops.
_ERRORS = tuple(2.0 ** (1 - degree) / math.factorial(degree) for degree in _DEGREES)


@cache
def _polynomials() -> Floats:
    """For each of `_DEGREES`, the polynomial whose derivative is nearest to exp on [−1, 1]."""
    taylor = np.cumprod(1 / np.maximum(np.arange(_DEGREES[-1] + 8), 1))
    series, table = poly2cheb(taylor), np.zeros((len(_DEGREES), _DEGREES[-1] + 1))
    for row, degree in zip(table, _DEGREES, strict=True):
        row[: degree + 1] = polyint(cheb2poly(series[:degree]), k=1)
    return table


class Series(NamedTuple):
    """Ŵ by rows, and room to work."""

    starts: Array  # (node + 1,): where each row's entries begin
    neighbours: Array  # (entry,): the column, times WIDTH
    edges: Array  # (entry,): the edge that it belongs to, times 8
    entries: Floats  # (entry,)
    scales: Floats  # (node,): 1 / √strength, or 0
    pulls: Floats  # (node,): −∂L/∂strength
    polynomials: Floats  # (choice, degree)
    powers: Floats  # (degree, node, WIDTH)
    adjoints: Floats  # (2, node, WIDTH)
    slopes: Floats  # (edge, 8): partial sums of ∂L/∂Ŵ_ij + ∂L/∂Ŵ_ji


def new_series(n_nodes: int, n_edges: int) -> Series:
    return Series(
        starts=np.zeros(n_nodes + 1, np.uint32),
        neighbours=np.zeros(2 * n_edges, np.uint32),
        edges=np.zeros(2 * n_edges, np.uint32),
        entries=np.zeros(2 * n_edges),
        scales=np.zeros(n_nodes),
        pulls=np.zeros(n_nodes),
        polynomials=_polynomials(),
        powers=aligned((_MAX_DEGREE, n_nodes, WIDTH), np.float64),
        adjoints=aligned((2, n_nodes, WIDTH), np.float64),
        slopes=aligned((n_edges, 8), np.float64),
    )


def new_blocks(n_nodes: int, *leading: int) -> Floats:
    blocks: Floats = aligned((*leading, -(-n_nodes // WIDTH), n_nodes, WIDTH), np.float64)
    return blocks


def to_blocks(matrix: Array) -> Floats:
    n_nodes = len(matrix)
    padded = np.pad(matrix, [(0, 0), (0, -n_nodes % WIDTH)])
    return padded.reshape(n_nodes, -1, WIDTH).swapaxes(0, 1)


def exponentials(n_nodes: int, edges: Array, counts: Array, weights: Floats) -> Floats:
    """exp(Ŵ) of undirected networks with finite weights, as (network, node, node)."""
    blocks = new_blocks(n_nodes, len(counts))
    _exponentials(new_series(n_nodes, edges.shape[1]), edges, counts, weights, blocks)
    rows = blocks.swapaxes(1, 2).reshape(len(counts), n_nodes, blocks.shape[1] * WIDTH)
    square = rows[:, :, :n_nodes]
    return np.maximum(square, square.swapaxes(1, 2))  # the two differ in rounding alone


@kernel
def _exponentials(
    series: Series, edges: Array, counts: Array, weights: Floats, out: Floats
) -> None:
    for network in range(len(counts)):
        normalize(series, edges[network], weights[network], counts[network])
        exponentiate(series, 0.0, out[network])


@jitted
def normalize(series: Series, edges: Array, weights: Floats, n_edges: int) -> None:
    """Set Ŵ from the first `n_edges` edges."""
    starts, scales = series.starts, series.scales
    starts[:] = 0
    scales[:] = 0.0
    for edge in range(n_edges):
        for end in range(2):
            starts[edges[edge, end]] += 1
            scales[edges[edge, end]] += weights[edge]
    for node in range(len(scales)):
        starts[node + 1] += starts[node]
        scales[node] = 1 / np.sqrt(scales[node]) if scales[node] > 0 else 0.0
    for edge in range(n_edges):
        entry = weights[edge] * scales[edges[edge, 0]] * scales[edges[edge, 1]]
        for end in range(2):
            starts[edges[edge, end]] -= 1
            at = starts[edges[edge, end]]
            series.neighbours[at] = edges[edge, 1 - end] * WIDTH
            series.edges[at] = edge * 8
            series.entries[at] = entry


@inlined
def _identity(block: int, out: Floats) -> None:
    for node in range(len(out)):
        store(out, node * WIDTH, splat(0.0, WIDTH))
    for node in range(block * WIDTH, min(len(out), (block + 1) * WIDTH)):
        out[node, node % WIDTH] = 1.0


@inlined
def _row_times(series: Series, node: int, columns: Floats) -> Floats:
    row = splat(0.0, WIDTH)
    for at in range(series.starts[node], series.starts[node + 1]):
        row = fma(load(columns, series.neighbours[at], WIDTH), series.entries[at], row)
    return row  # type: ignore[no-any-return]


@inlined
def exponentiate(series: Series, floor: float, out: Floats) -> None:
    """Write exp(Ŵ), each entry to a precision relative to itself plus `floor`."""
    for block in range(len(out)):
        sums = out[block]
        _identity(block, sums)
        _identity(block, series.powers[0])
        for degree in range(1, _MAX_DEGREE):
            last, term = series.powers[(degree - 1) % 2], series.powers[degree % 2]
            excess = splat(0.0, WIDTH)
            for node in range(len(sums)):
                row = _row_times(series, node, last) * (1 / degree)
                summed = load(sums, node * WIDTH, WIDTH) + row
                store(term, node * WIDTH, row)
                store(sums, node * WIDTH, summed)
                excess = np.maximum(excess, fma(summed, -_VALUE_TOLERANCE, row))
            if largest(excess) <= floor * _VALUE_TOLERANCE:
                break


@inlined
def smallest_positive(blocks: Floats) -> float:
    least = splat(1.0, WIDTH)
    for at in range(0, blocks.size, WIDTH):
        values = load(blocks, at, WIDTH)
        least = np.minimum(least, select(values > 0.0, values, 1.0))
    return -largest(0.0 - least)  # type: ignore[no-any-return]


@inlined
def add_gradient(
    series: Series, edges: Array, weights: Floats, slope: Floats, spread: float, out: Floats
) -> None:
    """Add each edge's G to `out`, given `slope`, which is ∂L/∂C.

    `spread` is how many times larger `slope` can be at small entries of C than at large ones.
    """
    choice = 0
    while choice < len(_DEGREES) - 1 and spread * _ERRORS[choice] > _GRADIENT_TOLERANCE:
        choice += 1
    for edge in range(len(edges)):
        store(series.slopes, 8 * edge, splat(0.0, 8))
    for block in range(len(slope)):
        _differentiate(series, block, slope[block], series.polynomials[choice], _DEGREES[choice])

    # A weight changes its own entry of Ŵ and, through two strengths, two whole rows.
    scales, pulls = series.scales, series.pulls
    for node in range(len(pulls)):
        pulls[node] = 0.0
    for edge in range(len(edges)):
        i, j = edges[edge, 0], edges[edge, 1]
        direct = 0.5 * total(load(series.slopes, 8 * edge, 8)) * scales[i] * scales[j]
        out[edge] += direct
        pulls[i] += direct * (weights[edge] * scales[i]) * scales[i]
        pulls[j] += direct * (weights[edge] * scales[j]) * scales[j]
    for edge in range(len(edges)):
        out[edge] -= 0.5 * (pulls[edges[edge, 0]] + pulls[edges[edge, 1]])


@inlined
def _differentiate(
    series: Series, block: int, slope: Floats, coefficients: Floats, degree: int
) -> None:
    """Add one block's share of `series.slopes`: the powers of Ŵ upwards, their adjoints back."""
    n_nodes, starts = len(slope), series.starts
    _identity(block, series.powers[0])
    for k in range(1, degree):
        last, power = series.powers[k - 1], series.powers[k]
        for node in range(n_nodes):
            store(power, node * WIDTH, _row_times(series, node, last))
    for at in range(0, n_nodes * WIDTH, WIDTH):
        store(series.adjoints[degree % 2], at, load(slope, at, WIDTH) * coefficients[degree])
    for k in range(degree - 1, -1, -1):
        last, adjoint = series.adjoints[(k + 1) % 2], series.adjoints[k % 2]
        power, coefficient = series.powers[k], coefficients[k]
        for node in range(n_nodes):
            if starts[node] == starts[node + 1]:
                continue
            own = node * WIDTH
            row = load(slope, own, WIDTH) * coefficient
            a, b = load(power, own, 8), load(power, own + 8, 8)
            c, d = load(power, own + 16, 8), load(power, own + 24, 8)
            for at in range(starts[node], starts[node + 1]):
                other, edge = series.neighbours[at], series.edges[at]
                row = fma(load(last, other, WIDTH), series.entries[at], row)
                dot = fma(a, load(last, other, 8), load(series.slopes, edge, 8))
                dot = fma(b, load(last, other + 8, 8), dot)
                dot = fma(c, load(last, other + 16, 8), dot)
                store(series.slopes, edge, fma(d, load(last, other + 24, 8), dot))
            store(adjoint, own, row)

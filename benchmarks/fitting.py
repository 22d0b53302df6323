"""How good fits are: on networks with planted parameters, and beside a published study."""

from collections.abc import Iterator

import numpy as np
from harness import Figure, connectome

import netensemble as ne

N_PLANTED = 200
SEED = 2027  # not one of those on which the method was developed: 1, 2 and 2026
GRIDS = {"narrow": ((-4.5, 0, 40), (-0.2, 0.9, 40)), "wide": ((-7, 7, 100), (-7, 7, 100))}
# Each rule's planted range of γ, and its grids.
PLANTED = {"matching": ((0.1, 0.55), GRIDS), "degree_mean": ((0.5, 2), ["wide"])}
OTHER_RULES = {"degree_product": (-2, 1), "clustering_difference": (-2, 1), "degree_max": (-3, 2)}


def span(start: float, stop: float, num: int | None = None) -> dict:
    return {"start": start, "stop": stop} | ({"num": num} if num else {})


def fitted(observed: np.ndarray, distance: np.ndarray, model: dict, **study):
    study |= {"data": {"observed": observed, "distance": distance}, "model": model, "seed": SEED}
    result = ne.run(study | {"keep": {"networks": "none"}}, progress=False)
    return ne.fit(result, progress=False)


def grown(distance: np.ndarray, **model) -> np.ndarray:
    networks = ne.generate(distance=distance, n_edges=400, seed=SEED, tag="planted", **model)
    return networks.adjacency.values


def planted(rule: str) -> Iterator[Figure]:
    distance, random = connectome("calm90")["distance"], np.random.default_rng(SEED)
    gammas, grids = PLANTED[rule]
    truth = {
        "eta": random.uniform(-3.5, -1, N_PLANTED),
        "gamma": random.uniform(*gammas, N_PLANTED),
    }
    points = zip(truth["eta"], truth["gamma"], strict=True)
    cohort = np.concatenate([grown(distance, rule=rule, eta=e, gamma=g) for e, g in points])
    for grid in grids:
        eta, gamma = GRIDS[grid]
        fit = fitted(cohort, distance, {"rule": rule, "eta": span(*eta), "gamma": span(*gamma)})
        for name, true in truth.items():
            held = ((fit[f"{name}_low"] <= true) & (true <= fit[f"{name}_high"])).values
            ours, lowest = (
                np.sqrt(np.mean((fit[x].values - true) ** 2)) for x in (name, f"{name}_lowest")
            )
            label = f"{rule}, {grid} grid, {name}:"
            yield Figure(f"{label} 90% intervals hold the truth", 100 * held.mean(), "%", 85, 95)
            yield Figure(f"{label} RMS error", ours, "")
            yield Figure(f"{label} RMS error of the lowest energy", lowest, "")
            yield Figure(f"{label} error saved", 100 * (1 - ours / lowest), "%", at_least=25)
        yield Figure(f"{rule}, {grid} grid: wrongly outside", 100 * fit.outside.mean().item(), "%")


def other_rules() -> Iterator[Figure]:
    distance, wide = connectome("calm90")["distance"], span(-7, 7, 57)
    for rule, (eta, gamma) in OTHER_RULES.items():
        cohort = grown(distance, rule=rule, eta=eta, gamma=gamma, replicates=20)
        fit = fitted(cohort, distance, {"rule": "matching", "eta": wide, "gamma": wide})
        yield Figure(
            f"{rule} is outside matching", 100 * fit.outside.mean().item(), "%", at_least=90
        )


def hansen200() -> Iterator[Figure]:
    """Oldham et al., "Coming up short", give the mean and spread of 100 regrown networks."""
    data, wide = connectome("hansen200"), span(-7, 7)
    additive = {"form": "additive", "distance_transform": "exponential", "beta": span(0, 10)}
    models = {
        "matching_dice (0.269 ± 0.028)": {"rule": "matching_dice", "eta": wide, "gamma": wide},
        "spatial (0.361 ± 0.026)": {"rule": "spatial", "eta": wide},
        "additive matching_dice (0.197 ± 0.055)": additive
        | {"rule": "matching_dice", "eta": span(-2, 0), "gamma": wide},
    }
    for name, model in models.items():
        fit = fitted(data["adjacency"], data["distance"], model, search={})
        shown = ["energy", "energy_sd", "energy_lowest", "energy_lowest_regrown", "p_value"]
        for variable in (*shown, *fit.attrs["parameters"].split()):
            yield Figure(f"hansen200, {name}: {variable}", fit[variable].item(), "")


def measure() -> Iterator[Figure]:
    for rule in PLANTED:
        yield from planted(rule)
    yield from other_rules()
    yield from hansen200()

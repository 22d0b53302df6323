"""Redo "Modeling Connectivity in Terms of Network Activity" (Antiqueira, Rodrigues and Costa).

Prints Table I and the six classifications beside the paper's, and draws Figures 2 and 3.
"""

import argparse
from pathlib import Path

import netensemble as ne
from netensemble.analysis.classification_plots import distribution_figure, projection_figure
from netensemble.analysis.classification_summary import summary

# The paper's mean and standard deviation, over 150 networks of 2,500 nodes and mean degree 6.
TABLE_I = {
    "mean_clustering": {"apa": (0.0306, 0.0023), "apa_prime": (0.0090, 0.0004)},
    "path_length": {"apa": (3.7453, 0.0240), "apa_prime": (4.2433, 0.0075)},
    "in_assortativity": {"apa": (-0.0584, 0.0063), "apa_prime": (0.1512, 0.0095)},
    "out_assortativity": {"apa": (-0.0500, 0.0071), "apa_prime": (0.2094, 0.0107)},
    "reciprocity": {"apa": (0.0123, 0.0015), "apa_prime": (0.0063, 0.0009)},
    "min_reciprocity": {"apa": (-0.0024, 1e-6), "apa_prime": (-0.0024, 1e-6)},
}
VERDICTS = {
    "cat52": "apa_prime",
    "cat95": "apa_prime",
    "macaque47": "apa_prime",
    "roget": "watts_strogatz",
    "canton": "watts_strogatz",
    "kyeburn": "watts_strogatz",
}
KINDS = ["apa", "apa_prime"]
DISTRIBUTIONS = ["in_degree", "out_degree", "activity"]


def characterise(replicates=150):
    study = {
        "replicates": replicates,
        "model": {"kind": KINDS, "n_nodes": 2500, "mean_degree": 6},
        "keep": {"networks": "none", "measures": [*TABLE_I, *DISTRIBUTIONS]},
    }
    return ne.run(study, progress=False)


def cell(mean, sd):
    return f"{mean:.4f} +/- {sd:{'.4f' if sd > 5e-5 else '.0e'}}".rjust(22)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="activity-paper", help="folder for figures")
    parser.add_argument("--data", type=Path, help="folder of cat52.csv etc.; default: download")
    parser.add_argument("--replicates", type=int, help="default: the paper's 150 and 100")
    given = parser.parse_args(arguments)
    given.out.mkdir(parents=True, exist_ok=True)

    grown = characterise(given.replicates or 150)
    print(f"{'Table I':<30}{'paper':>22}{'here':>22}")
    for kind in KINDS:
        for measure, paper in TABLE_I.items():
            ours = grown[measure].sel(kind=kind).values
            print(
                f"{kind:<10}{measure:<20}{cell(*paper[kind])}{cell(ours.mean(), ours.std(ddof=1))}"
            )
    by_kind = {kind: grown[DISTRIBUTIONS].sel(kind=kind) for kind in KINDS}
    distribution_figure(by_kind).savefig(given.out / "figure-2.png", dpi=100)

    results = {}
    for name, verdict in VERDICTS.items():
        source = given.data / f"{name}.csv" if given.data else f"dataset:{name}"
        results[name] = ne.classify(source, replicates=given.replicates or 100, progress=False)
        print(f"\n== {name} (the paper: {verdict}) ==\n{summary(results[name])}")
    projection_figure(results).savefig(given.out / "figure-3.png", dpi=100)
    print(f"\nFigures 2 and 3 are in {given.out}.")


if __name__ == "__main__":
    try:
        main()
    except ne.InputError as error:
        raise SystemExit(f"Error: {error}") from None

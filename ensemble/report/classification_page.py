"""The sections of a classification's report."""

import pandas as pd
import xarray as xr

from netensemble.analysis import classification_summary as summary
from netensemble.analysis.classification_plots import projection_figure
from netensemble.analysis.mahalanobis import LEVEL
from netensemble.ensemble.report.parts import Picture, Section, Table


def sections(classified: xr.Dataset) -> tuple[list[Section], str]:
    """The sections, and the method in words."""
    used = classified["measure"].values[classified["used"].values]
    scores = classified["z"].transpose("measure", "kind").to_pandas().map("{:+.1f}".format)
    scores.insert(0, "the network", [f"{x:.4g}" for x in classified["observed"].values])
    found = [
        Section("Verdict", [summary.headline(classified), Table(summary.model_table(classified))]),
        Section(
            "Projection",
            [
                Picture.of(
                    projection_figure(classified),
                    "Each model's realizations and decision region, and the network.",
                )
            ],
        ),
        Section(
            "Measures",
            [
                "The network's value of each measure, and how many standard deviations that lies "
                "from each model's mean.",
                Table(pd.DataFrame(scores).reset_index()),
            ],
        ),
    ]
    if classified.sizes["reading"] > 1:
        text = "The published method leaves some choices open. This is the verdict under each."
        found.append(Section("Other readings", [text, Table(summary.reading_table(classified))]))
    method = (
        f"Each realization was described by {', '.join(used)}. These were projected on canonical "
        "variables, and the model of highest likelihood under Gaussian Parzen windows was named "
        "(Antiqueira, Rodrigues and Costa). A model's p is the rank of the network's Mahalanobis "
        "distance among the leave-one-out distances of its realizations, with Ledoit-Wolf "
        f"shrinkage. The network is outside a model at p ≤ {LEVEL}."
    )
    return found, method

"""Every built-in measure. To add one, write a function of a `Batch` and give it a line here."""

from netensemble.analysis.measures import betweenness, clustering, degrees
from netensemble.analysis.measures.measure import EDGE, LOCAL, NODE, PATHS, Measure

MEASURES: dict[str, Measure] = {
    "degree": Measure(degrees.degree, NODE, LOCAL, "Edges at the node"),
    "clustering": Measure(clustering.clustering, NODE, LOCAL, "Clustering coefficient"),
    "betweenness": Measure(betweenness.betweenness, NODE, PATHS, "Betweenness"),
    "edge_length": Measure(degrees.edge_length, EDGE, LOCAL, "Edge length", needs_distance=True),
}

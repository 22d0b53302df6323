"""Every built-in measure. To add one, write a function of a `Batch` and give it a line here."""

from netensemble.analysis.measures import (
    activity,
    betweenness,
    clustering,
    degrees,
    hops,
    rings,
    small_world,
    weighted_paths,
    weights,
)
from netensemble.analysis.measures.measure import (
    CONTROLS,
    DENSE,
    EDGE,
    HOPS,
    LOCAL,
    NEARBY,
    NETWORK,
    NODE,
    PAIR,
    PATHS,
    WALK,
    WEIGHTED_CONTROLS,
    WEIGHTED_PATHS,
    Measure,
)

# fmt: off
MEASURES: dict[str, Measure] = {
    "degree": Measure(degrees.degree, NODE, LOCAL, "Edges at the node, in and out"),
    "in_degree": Measure(degrees.in_degree, NODE, LOCAL, "Edges that enter the node"),
    "out_degree": Measure(degrees.out_degree, NODE, LOCAL, "Edges that leave the node"),
    "clustering": Measure(
        clustering.clustering, NODE, LOCAL, "Share of the pairs of neighbours that are linked"),
    "betweenness": Measure(
        betweenness.betweenness, NODE, PATHS, "Shortest paths through the node, unnormalised"),
    "closeness": Measure(hops.closeness, NODE, HOPS, "Mean of 1 / hops to the other nodes"),
    "local_efficiency": Measure(
        hops.local_efficiency, NODE, NEARBY, "Global efficiency among the node's neighbours"),
    "mean_matching": Measure(
        rings.mean_matching, NODE, NEARBY, "Mean matching index with the other nodes"),
    "mean_edge_length": Measure(
        degrees.mean_edge_length, NODE, LOCAL, "Mean length of the node's edges",
        needs_distance=True),
    "activity": Measure(activity.activity, NODE, WALK, "Share of a random walker's visits"),
    "strength": Measure(
        weights.strength, NODE, LOCAL, "Sum of the weights at the node", uses_weights=True),
    "weighted_clustering": Measure(
        weights.weighted_clustering, NODE, LOCAL, "Onnela's clustering, on W / max W",
        uses_weights=True, undirected_only=True),
    "weighted_betweenness": Measure(
        weighted_paths.weighted_betweenness, NODE, WEIGHTED_PATHS,
        "Betweenness with lengths 1 / W", uses_weights=True),

    "edge_length": Measure(
        degrees.edge_length, EDGE, LOCAL, "Distance between the edge's ends", needs_distance=True),

    "shortest_paths": Measure(hops.shortest_paths, PAIR, DENSE, "Hops from source to target"),
    "communicability": Measure(
        weights.communicability, PAIR, DENSE, "Matrix exponential of the normalised weights",
        uses_weights=True, undirected_only=True),

    "density": Measure(degrees.density, NETWORK, LOCAL, "Share of the possible edges"),
    "mean_degree": Measure(degrees.mean_degree, NETWORK, LOCAL, "Mean in- or out-degree"),
    "mean_clustering": Measure(clustering.mean_clustering, NETWORK, LOCAL, "Mean clustering"),
    "path_length": Measure(hops.path_length, NETWORK, HOPS, "Mean hops over the reachable pairs"),
    "reachable": Measure(hops.reachable, NETWORK, HOPS, "Share of the pairs that a path joins"),
    "global_efficiency": Measure(
        hops.global_efficiency, NETWORK, HOPS, "Mean of 1 / hops over all pairs"),
    "small_worldness": Measure(
        small_world.small_worldness, NETWORK, CONTROLS,
        "Clustering over path length, relative to random networks"),
    "weighted_small_worldness": Measure(
        small_world.weighted_small_worldness, NETWORK, WEIGHTED_CONTROLS,
        "Small-worldness of the weights", uses_weights=True, undirected_only=True),
    "in_assortativity": Measure(
        degrees.in_assortativity, NETWORK, LOCAL, "Correlation of in-degree across edges"),
    "out_assortativity": Measure(
        degrees.out_assortativity, NETWORK, LOCAL, "Correlation of out-degree across edges"),
    "central_point_dominance": Measure(
        betweenness.central_point_dominance, NETWORK, PATHS,
        "How far the largest betweenness exceeds the others; 1 for a star"),
    "mean_betweenness": Measure(hops.mean_betweenness, NETWORK, HOPS, "Mean betweenness"),
    "hierarchical_clustering": Measure(
        rings.hierarchical_clustering, NETWORK, HOPS, "Mean density among the nodes two hops away"),
    "convergence_ratio": Measure(
        rings.convergence_ratio, NETWORK, HOPS, "Mean number of ways to a node two hops away"),
    "reciprocity": Measure(
        degrees.reciprocity, NETWORK, LOCAL, "Share of edges with a reverse, beyond chance"),
    "min_reciprocity": Measure(
        degrees.min_reciprocity, NETWORK, LOCAL, "Reciprocity if no edge had a reverse"),
    "activity_degree_correlation": Measure(
        activity.correlation_with(degrees.degree), NETWORK, WALK,
        "Correlation of activity with degree"),
    "activity_in_degree_correlation": Measure(
        activity.correlation_with(degrees.in_degree), NETWORK, WALK,
        "Correlation of activity with in-degree"),
    "activity_out_degree_correlation": Measure(
        activity.correlation_with(degrees.out_degree), NETWORK, WALK,
        "Correlation of activity with out-degree"),
    "zero_weights": Measure(
        weights.zero_weights, NETWORK, LOCAL, "Share of the edges at weight 0", uses_weights=True),
    "loss": Measure(
        weights.loss, NETWORK, DENSE, "The weighted model's loss",
        uses_weights=True, undirected_only=True),
}
# fmt: on

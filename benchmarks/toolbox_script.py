"""Time the GNM toolbox (GenerativeNetworkModels 1.0) on a connectome, and print JSON.

It needs only the toolbox:  python toolbox_script.py calm90.npz --device cuda --batch 1024
"""

import argparse
import json
import os
import time

os.environ |= {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}

import gnm
import numpy as np
import torch
from gnm import evaluation, generative_rules, weight_criteria

ETA, GAMMA = -2.0, 0.3
CRITERIA = {
    "weight": "Weight",
    "weighted_distance": "WeightedDistance",
    "communicability": "Communicability",
    "distance_communicability": "DistanceWeightedCommunicability",
}


def weighted_parameters(loss, alpha, distance):
    plain = loss.removeprefix("normalized_")
    criterion = getattr(weight_criteria, "Normalised" * (plain != loss) + CRITERIA[plain])
    return gnm.WeightedGenerativeParameters(
        alpha, criterion(distance) if "distance" in loss else criterion()
    )


def run(options, observed, distance, start, n_steps):
    """Grow a batch, and score it if it is binary: a point of its sweep, less the bookkeeping."""
    binary = gnm.BinaryGenerativeParameters(
        eta=ETA,
        gamma=GAMMA,
        lambdah=0.0,
        distance_relationship_type="powerlaw",
        preferential_relationship_type="powerlaw",
        heterochronicity_relationship_type="powerlaw",
        generative_rule=generative_rules.MatchingIndex(),  # its default, and its faster form
        num_iterations=n_steps,
    )
    energy = evaluation.MaxCriteria(
        [
            evaluation.DegreeKS(),
            evaluation.ClusteringKS(),
            evaluation.BetweennessKS(),
            evaluation.EdgeLengthKS(distance),
        ]
    )
    weighted = weighted_parameters(options.loss, options.alpha, distance) if options.loss else None
    model = gnm.GenerativeNetworkModel(
        binary,
        options.batch,
        seed_adjacency_matrix=start,
        distance_matrix=distance,
        weighted_parameters=weighted,
        device=distance.device,
    )
    edges = model.run_model()[0].transpose(0, 1).cpu()  # a copy to the CPU waits for the device
    if weighted:
        return {"edges": edges, "weights": model.weight_matrix.detach().cpu()}
    return {"edges": edges, "energy": energy(model.adjacency_matrix, observed).cpu()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="an .npz file with `adjacency` and `distance`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch", type=int, default=64, help="networks grown together")
    parser.add_argument("--loss", help="grow weighted networks, and leave them unscored")
    parser.add_argument("--alpha", type=float, default=0.001)
    parser.add_argument("--start", help="an .npy file with a network to grow on from")
    parser.add_argument("--save", help="an .npz file for the edges, and weights or energies")
    options = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(0)
    data = np.load(options.data)
    # The toolbox adds 1e-6 to each wiring score, which swamps the scores of distances in mm.
    scaled = data["distance"] / data["distance"].max()
    distance = torch.tensor(scaled, dtype=torch.float32, device=options.device)
    observed = torch.tensor(data["adjacency"][None], dtype=torch.float32, device=options.device)
    start, n_steps = None, int(observed.sum()) // 2
    if options.start:
        start = torch.tensor(np.load(options.start), dtype=torch.float32, device=options.device)
        n_steps -= int(start.sum()) // 2

    run(options, observed, distance, start, 3)  # to warm up
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    networks = run(options, observed, distance, start, n_steps)
    wall, cpu = time.perf_counter() - wall_start, time.process_time() - cpu_start
    print(json.dumps({"seconds": wall / options.batch, "cpu_seconds": cpu / options.batch}))
    if options.save:
        np.savez(options.save, **{name: array.numpy() for name, array in networks.items()})


if __name__ == "__main__":
    main()

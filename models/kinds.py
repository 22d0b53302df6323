"""The table of models. A new kind is a function that grows one network, and a line here."""

from functools import partial

from netensemble.models.attachment import attach, attachment_model
from netensemble.models.classical import erdos_renyi, watts_strogatz
from netensemble.models.geographical import geographical
from netensemble.models.gnm import GNM
from netensemble.models.model import Parameter
from netensemble.models.orientation import built_undirected
from netensemble.models.simple import simple_model

KINDS = {
    "gnm": GNM,
    "apa": attachment_model(attach, seconds_per_edge=3e-7),
    "apa_prime": attachment_model(partial(attach, half_uniform=True), seconds_per_edge=2e-7),
    "erdos_renyi": simple_model(erdos_renyi),
    "watts_strogatz": built_undirected(
        watts_strogatz, rewiring=Parameter(float, 0.1, within=(0, 1))
    ),
    "barabasi_albert": built_undirected(partial(attach, directed=False)),
    "geographical": built_undirected(geographical),
}

"""The table of models. A new kind is one line here."""

from netensemble.models import attachment, classical, gnm

KINDS = {
    "gnm": gnm.GNM,
    "apa": attachment.APA,
    "apa_prime": attachment.APA_PRIME,
    "erdos_renyi": classical.ERDOS_RENYI,
    "watts_strogatz": classical.WATTS_STROGATZ,
    "barabasi_albert": classical.BARABASI_ALBERT,
    "geographical": classical.GEOGRAPHICAL,
}

"""`generate` needs nothing beyond the checks that all analyses share."""

from steadycell.analyses.generate.parameters import Parameters
from steadycell.analyses.outline import Outline


def check(parameters: Parameters, outline: Outline) -> None:
    pass

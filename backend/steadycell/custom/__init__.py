"""The stability of any analysis: the user's own function, run on real and synthetic samples.

Only the library offers this. The server never runs a user's code.
"""

from steadycell.custom.curves import stability_curves
from steadycell.custom.quantiles import intervals

__all__ = ["intervals", "stability_curves"]

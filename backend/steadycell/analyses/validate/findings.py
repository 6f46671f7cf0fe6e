"""What the parts of a validation add to its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Findings:
    """A metric that is added for several samples is reported as their mean."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _values: dict[tuple[str, float | None, str], list[float]] = field(default_factory=dict)

    def add(self, generator: str, scale: float | None, metrics: Mapping[str, Any]) -> None:
        for metric, value in metrics.items():
            self._values.setdefault((generator, scale, metric), []).append(float(value))

    def value(self, generator: str, scale: float | None, metric: str) -> float:
        """NaN until it has been measured."""
        return float(np.mean(self._values.get((generator, scale, metric), np.nan)))

    def metrics(self) -> pd.DataFrame:
        rows = [(*key, np.mean(values)) for key, values in self._values.items()]
        table = pd.DataFrame(rows, columns=["generator", "scale", "metric", "value"])
        return table.astype({"scale": float, "value": float})

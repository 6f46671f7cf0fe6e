"""What buttons and dialogs do; `components.actions` explains how they are called."""

# Pages name actions by text, so nothing else need import the modules that register them.
from steadycell_ui.actions import datasets, jobs, labels, sharing

__all__ = ["datasets", "jobs", "labels", "sharing"]

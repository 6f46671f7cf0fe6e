"""What buttons and dialogs do; `components.actions` explains how they are called."""

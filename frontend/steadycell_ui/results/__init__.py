"""The parts of a result page, and a module for what each analysis shows."""

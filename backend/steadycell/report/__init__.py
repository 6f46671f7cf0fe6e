"""The HTML report, which opens offline, with its methods and the commands that repeat it."""

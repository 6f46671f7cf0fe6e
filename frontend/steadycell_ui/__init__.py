"""The dashboard. It reaches data only through the REST client, as the user who is looking."""

from steadycell_ui.app import create_app

__all__ = ["create_app"]

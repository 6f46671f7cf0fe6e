"""A module for each address; `router` chooses among them."""

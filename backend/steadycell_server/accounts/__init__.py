"""Users, and the secrets by which they prove who they are."""

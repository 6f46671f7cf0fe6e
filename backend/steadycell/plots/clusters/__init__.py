"""What the figures of `cluster` and `subsample` share."""

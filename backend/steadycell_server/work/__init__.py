"""The queue. The database holds it, and the broker only wakes the workers."""

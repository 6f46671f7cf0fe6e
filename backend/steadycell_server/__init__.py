"""The REST API and the record of all work. It queues computation and does none itself."""

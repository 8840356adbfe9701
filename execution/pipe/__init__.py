"""Runs an engine in a worker process, over pipes, with no listening port and no pickle."""

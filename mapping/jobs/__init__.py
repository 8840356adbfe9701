"""Plans, estimates, queues and remembers the jobs that draw a map."""

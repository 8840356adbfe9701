"""The user's own layers, as guides to what is where. They win over the recogniser.

`roles` and `tags` say what a feature is, and `index` keeps the features of a job.
"""

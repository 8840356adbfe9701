"""The user's own layers, as guides to what is where. They win over the recogniser.

`roles` and `tags` say what a feature is, and `index` keeps those of a job. `imposing`,
`footprints`, `planting` and `corrections` make a scene of them, and `label_places` their names.
"""

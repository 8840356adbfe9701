"""The user's own layers, as guides to what is where. They win over the recogniser.

`roles` and `tags` say what a feature is, `feature_parts` mends its shape, and `index` keeps those
of a job. `imposing`, `footprints`, `planting` and `corrections` make a scene of them.
`label_places` and `lettering` set their names.
"""

"""Makes the bundled weights of both recognisers. It is in neither the ZIP nor the wheel.

`places` loads the labelled imagery, with the model-labelled `sketches`. `crops` cuts varied
examples from it, with the help of `disguises`, `rivers` and `terraces`. `train_fine` fits the head
on DINOv2, `train_quick` teaches the small network from it, and `scoring` measures both on places
held out.
"""

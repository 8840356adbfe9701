"""The published models that `fine` fetches, pinned."""

from ...styles.diffusion import Model

DINO = Model(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    licence="Apache-2.0",
    megabytes=88,
)
SAM = Model(
    "facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    licence="Apache-2.0",
    megabytes=156,
)

MODELS = {"quick": (), "fine": (DINO, SAM)}

"""Has SAM 2.1 trace the buildings and the water that the head found, for clean, whole shapes."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from scipy.special import expit, softmax
from torch import Tensor
from torch.nn import functional

from ....progress import Report, quiet
from ....raster.pixels import Pixels
from ....raster.planes import Floats
from ...cover import CLASSES, RIM, Cover
from ...touching_buildings import separate_buildings

SIDE, TOKEN = 1024, 16
MEAN, SPREAD = np.array([(123.7, 116.3, 103.5), (58.4, 57.1, 57.4)], np.float32)

VIEWS = (10, 20, 40)
"""The decoder sees a square of this many tokens around a box, and not all 64 × 64."""

BATCH_TOKENS = 8192
LEAST_PIXELS = 16
LEAST_AGREEMENT = 0.62
"""A mask that overlaps the head's by less is of something else, such as one slope of the roof."""

SAY = 3.0
"""The most that SAM adds to the log odds of a building, or takes from them."""

SURE_WATER, LEAST_WATER_PIXELS, MOST_WATERS = 0.6, 150, 5
LEAST_WATER, MOST_SOLID, WATER_SAY = 0.3, 0.1, 4.0
"""A mask is water if the head gives it such odds of that, and so few of buildings and trees."""

MOST_BUILT = 0.5


def encode(model: Any, rgb: Pixels) -> list[Tensor]:
    """SAM's features at 4, 8 and 16 pixels, of a picture that is at most `SIDE` wide and high."""
    image = torch.from_numpy((rgb - MEAN) / SPREAD).permute(2, 0, 1)
    image = functional.pad(image, (0, SIDE - rgb.shape[1], 0, SIDE - len(rgb)))
    return model.get_image_embeddings(image[None].to(model.device, model.dtype))


class Tracer:
    """Holds a `Sam2Model`."""

    def __init__(self, model: Any) -> None:
        self._model = model

    @torch.inference_mode()
    def refine(
        self, rgb: Pixels, logits: Floats, buildings: bool, report: Report = quiet
    ) -> Floats:
        """Trace water, and perhaps buildings, into the half-size logits of up to `SIDE`² pixels."""
        padding = [(0, SIDE // 2 - size) for size in logits.shape[1:]]
        odds = np.pad(softmax(logits[:CLASSES], 0), [(0, 0), *padding])
        labels = separate_buildings(
            odds[Cover.BUILDING] * 255, np.pad(expit(logits[RIM]), padding) * 255
        )
        boxes = _boxes_by_view(labels) if buildings else {}
        springs = _deepest_points(odds[Cover.WATER] > SURE_WATER)
        if not boxes and not springs:
            return logits
        features, inside = self._encode(rgb), (slice(logits.shape[1]), slice(logits.shape[2]))
        votes, rims = np.full(labels.shape, -np.inf, np.float32), np.zeros(labels.shape, bool)
        for view, found in boxes.items():
            step = BATCH_TOKENS // view**2
            for first in range(0, len(found), step):
                report("Recognising", 1.0)
                batch = np.array(found[first : first + step])
                for label, (x, y), mask in zip(
                    batch[:, 0], *self._decode(features, batch[:, 1:], view)
                ):
                    place = slice(y, y + len(mask)), slice(x, x + len(mask))
                    _vote(mask, labels[place] == label, votes[place], rims[place])
        logits[Cover.BUILDING] += np.nan_to_num(votes[inside], neginf=0)
        logits[RIM] += SAY / 2 * rims[inside]
        # A mask of a river often takes in its bridges.
        unbuilt = odds[[Cover.BUILDING, Cover.PAVED]].sum(0) < MOST_BUILT
        wet = self._trace_water(features, springs, odds) & unbuilt
        logits[Cover.WATER] += WATER_SAY * wet[inside]
        return logits

    def _trace_water(
        self, features: list[Tensor], points: list[tuple[int, int]], odds: Floats
    ) -> np.ndarray:
        """The whole of each river or lake, of which the head may be sure of only a part."""
        wet = np.zeros(odds.shape[1:], bool)
        for row, column in points:
            if wet[row, column]:
                continue
            point = torch.tensor([[[[2.0 * column, 2.0 * row]]]], device=self._model.device)
            found = self._model(
                image_embeddings=features[:3], input_points=point, multimask_output=True
            )
            masks = functional.interpolate(
                found.pred_masks[0].float(), scale_factor=2.0, mode="bilinear"
            )
            for mask in (masks[0] > 0).cpu().numpy():
                totals = odds[:, mask].sum(1)
                shares = totals / max(totals.sum(), 1)
                if (
                    shares[Cover.WATER] > LEAST_WATER
                    and shares[[Cover.BUILDING, Cover.TREE]].sum() < MOST_SOLID
                ):
                    wet |= mask
        return wet

    def _encode(self, rgb: Pixels) -> list[Tensor]:
        """Features at 4, 8 and 16 pixels, and the last one's positional encoding."""
        return [*encode(self._model, rgb), self._model.get_image_wide_positional_embeddings()]

    def _decode(
        self, features: list[Tensor], boxes: np.ndarray, view: int
    ) -> tuple[np.ndarray, Floats]:
        """The corner of each box's view, and the logits of its mask there, both at half size."""
        model = self._model
        middles = (boxes[:, :2] + boxes[:, 2:]) / (2 * TOKEN)
        corners = np.rint(middles - view / 2).astype(int).clip(0, SIDE // TOKEN - view)

        def around(plane: Tensor) -> Tensor:
            zoom = plane.shape[-1] * TOKEN // SIDE
            return torch.cat(
                [plane[..., y:, x:][..., : view * zoom, : view * zoom] for x, y in corners * zoom]
            )

        *details, embeddings, positions = map(around, features)
        prompts = torch.from_numpy(boxes).float()[:, None].to(model.device)
        sparse, dense = model.get_prompt_embeddings(input_boxes=prompts)
        masks = model.mask_decoder(
            image_embeddings=embeddings,
            image_positional_embeddings=positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :view, :view],
            multimask_output=False,
            high_resolution_features=details,
        )[0]
        halved = functional.interpolate(masks[:, 0].float(), scale_factor=2.0, mode="bilinear")
        return corners * TOKEN // 2, halved[:, 0].cpu().numpy()


def _boxes_by_view(labels: np.ndarray) -> dict[int, list[tuple[int, ...]]]:
    """Each building's label and box, under the smallest of the `VIEWS` that has room for it."""
    boxes: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    areas = np.bincount(labels.ravel())
    for label, place in enumerate(ndimage.find_objects(labels), 1):
        if place and areas[label] >= LEAST_PIXELS:
            box = 2 * place[1].start, 2 * place[0].start, 2 * place[1].stop, 2 * place[0].stop
            longest = max(box[2] - box[0], box[3] - box[1])
            if view := next((n for n in VIEWS if n * TOKEN > 1.4 * longest + TOKEN), 0):
                boxes[view].append((label, *box))
    return boxes


def _deepest_points(wet: np.ndarray) -> list[tuple[int, int]]:
    """The row and column furthest from the edge, in each of the largest few regions."""
    labels, _ = ndimage.label(wet)
    areas = np.bincount(labels.ravel())[1:]
    largest = [
        index + 1 for index in np.argsort(-areas)[:MOST_WATERS] if areas[index] > LEAST_WATER_PIXELS
    ]
    return (
        ndimage.maximum_position(ndimage.distance_transform_edt(wet), labels, largest)
        if largest
        else []
    )


def _vote(mask: Floats, found: np.ndarray, votes: Floats, rims: np.ndarray) -> None:
    """If SAM's mask is of the building that was found, let it speak for the pixels of both."""
    traced = mask > 0
    if (traced & found).sum() > LEAST_AGREEMENT * (either := traced | found).sum():
        votes[either] = np.maximum(votes[either], mask[either].clip(-SAY, SAY))
        rims |= traced & ~ndimage.binary_erosion(traced)

"""A scene's masks in other tools' formats."""

import json
from pathlib import Path

import numpy as np
from jaxtyping import Int
from PIL import Image
from scipy import ndimage

from bojax.errors import UserError
from bojax.scene import Scene


def write_labels(labels: Int[np.ndarray, "h w"], path: Path) -> None:
    if labels.max() > 0xFFFF:
        raise UserError(f"a 16-bit PNG cannot hold {labels.max()} surfaces")
    Image.fromarray(labels.astype(np.uint16)).save(path)


def write_coco(scene: Scene, file_name: str, path: Path) -> None:
    """Writes each surface as a run-length mask, with its depth order in the field `layer`."""
    height, width = scene.labels.shape
    pixels = scene.labels.ravel("F")
    starts = np.flatnonzero(np.diff(pixels, prepend=0))
    runs = np.stack([starts, np.append(starts[1:], pixels.size)], -1)
    by_label = np.split(
        runs[np.argsort(pixels[starts], kind="stable")],
        np.cumsum(np.bincount(pixels[starts]))[1:-1],
    )
    annotations = []
    for label, (own, (rows, columns)) in enumerate(
        zip(by_label, ndimage.find_objects(scene.labels), strict=True), 1
    ):
        counts = np.diff(own.ravel(), prepend=0, append=pixels.size)
        annotations.append(
            {
                "id": label,
                "image_id": 1,
                "category_id": 1,
                "iscrowd": 0,
                "area": int(counts[1::2].sum()),
                "bbox": [
                    columns.start,
                    rows.start,
                    columns.stop - columns.start,
                    rows.stop - rows.start,
                ],
                "segmentation": {
                    "size": [height, width],
                    "counts": np.trim_zeros(counts, "b").tolist(),
                },
                "layer": int(scene.layer.T[divmod(own[0, 0], height)]),
            }
        )
    contents = {
        "info": {"description": "Surfaces by bojax. A higher layer is nearer."},
        "images": [{"id": 1, "file_name": file_name, "height": height, "width": width}],
        "categories": [{"id": 1, "name": "surface"}],
        "annotations": annotations,
    }
    path.write_text(json.dumps(contents) + "\n")


def write_mat(scene: Scene, path: Path) -> None:
    from bojax.metrics.formats import write_prediction

    write_prediction(path, scene.contours())

"""Writes one small street in the formats of the outside data sets."""

import imagecodecs
import numpy as np
import OpenEXR
from PIL import Image
from scenes import SHAPE, boxes

Y, X = np.indices(SHAPE)
SKY, ROAD, CAR, NEAR_CAR, HOUSE = range(5)
THINGS = np.where(Y < 20, SKY, ROAD)
THINGS[5:30, 70:95], THINGS[15:40, 10:40], THINGS[25:55, 30:60] = HOUSE, CAR, NEAR_CAR
DEPTH = np.choose(THINGS, [np.inf, 150 / (Y - 19.0).clip(1), 150 / 20.5, 150 / 35.5, 150 / 10.5])
FIGURE = boxes((20, 30, 50, 70))


def photograph(seed):
    return np.random.default_rng(seed).integers(256, size=(*SHAPE, 3), dtype=np.uint8)


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(values, bytes):
        path.write_bytes(values)
    elif path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".exr":
        OpenEXR.File({}, {"Z": values.astype(np.float32)}).write(str(path))
    else:
        (values if isinstance(values, Image.Image) else Image.fromarray(values)).save(path)


def vkitti2(root, scenes=("01", "06", "18"), frames=2, own_roots=False, without=()):
    """The flow is 3 pixels down and 5 to the left. The last frame has none, as in the real set."""
    colours = np.uint8(
        [(90, 200, 255), (100, 60, 100), (255, 127, 80), (255, 127, 80), (140, 140, 140)]
    )
    instances = Image.fromarray(np.uint8([0, 0, 1, 7, 0])[THINGS]).convert("P")
    instances.putpalette(list(range(255, 0, -1)) * 3)
    flow = np.rint(65535 * (np.array([-5 / (SHAPE[1] - 1), 3 / (SHAPE[0] - 1), 1]) + 1) / 2)
    flow = bytes(imagecodecs.png_encode(np.tile(flow.astype(np.uint16), (*SHAPE, 1))))
    for scene in scenes:
        for n in range(frames):
            files = {
                "rgb/Camera_0/rgb_%05d.jpg": photograph([int(scene), n]),
                "rgb/Camera_1/rgb_%05d.jpg": photograph(0),
                "depth/Camera_0/depth_%05d.png": np.rint(100 * DEPTH)
                .clip(0, 65535)
                .astype(np.uint16),
                "classSegmentation/Camera_0/classgt_%05d.png": colours[THINGS],
                "instanceSegmentation/Camera_0/instancegt_%05d.png": instances,
            } | ({"forwardFlow/Camera_0/flow_%05d.png": flow} if n < frames - 1 else {})
            for name, values in files.items():
                top = root / f"vkitti_2.0.3_{name.split('/')[0]}" if own_roots else root
                if not name.startswith(tuple(without)):
                    save(top / f"Scene{scene}/clone/frames" / (name % n), values)
    return root


def synscapes(root):
    instances = np.uint8([(0, 0, 0), (0, 0, 0), (1, 2, 0), (1, 2, 3), (0, 0, 0)])[THINGS]
    for n in (1, 2, 10):
        save(root / f"img/rgb/{n}.png", photograph(n))
        save(root / f"img/class/{n}.png", np.uint8([23, 7, 26, 33, 11])[THINGS])
        save(root / f"img/instance/{n}.png", instances)
        save(root / f"img/depth/{n}.exr", DEPTH.clip(0, 100))
    return root


def berkeley(root, names=(11, 12, 13)):
    """One labeller sees a figure. The other sees a window, and leaves its upper half open."""
    rim = FIGURE - boxes((21, 31, 49, 69)) - (boxes((19, 29, 51, 71)) - FIGURE)
    runs = [f"0 {y} 0 {SHAPE[1] - 1}" for y in range(SHAPE[0])] + [
        f"1 {y} 30 69" for y in range(20, 50)
    ]
    header = ["format ascii cr", f"width {SHAPE[1]}", f"height {SHAPE[0]}", "data"]
    for name in names:
        save(root / f"BSDS300/images/train/{name}.jpg", photograph(name))
        save(root / f"BSDS300/human/color/1105/{name}.seg", "\r\n".join(header + runs).encode())
        for labeller, sides in ((101, rim), (102, -rim * (Y > 35))):
            matrix = np.array(SHAPE, "<i4").tobytes() + sides.astype("<f8").tobytes("F")
            save(root / f"fgdata/color/1105/{name}-{labeller}.fg", b"MATRIX ARRAY 2\n" + 2 * matrix)
    return root


def folder(root, files, names="abc"):
    """`files` maps a path such as `depth/%s.png` to what each example has there."""
    for index, name in enumerate(names):
        for path, values in ({"images/%s.png": photograph(index)} | files).items():
            save(root / (path % name), values)
    return root

"""The field's files of edges and angles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from bojax.errors import UserError, naming
from bojax.images import read_image
from bojax.metrics.boundaries import Contours, theta_of

# Where a picture has several files, the first of these kinds is read.
PREDICTIONS, TRUTHS = (".mat", ".npz", ".h5", ".png"), (".mat", ".h5")


def _matlab(path: Path) -> dict:
    import scipy.io

    try:
        return scipy.io.loadmat(path, simplify_cells=True)
    except NotImplementedError as error:
        raise ValueError("it was saved with -v7.3; save it with -v7") from error
    except scipy.io.matlab.MatReadError as error:
        raise ValueError(error) from error


def _label(path: Path) -> Contours:
    import h5py

    with h5py.File(path) as file:
        label = np.asarray(file["label"])
    return Contours(*label.reshape(2, *label.shape[-2:]))


def _checked(maps: Contours) -> Contours:
    edge = np.asarray(maps.edge)
    edge = edge / 255 if edge.dtype == np.uint8 and edge.max() > 1 else edge.astype(float)
    if edge.ndim != 2 or (maps.theta is not None and np.shape(maps.theta) != edge.shape):
        raise ValueError(
            f"its edge and angle must be maps of one size, got an edge of {edge.shape}"
        )
    if not 0 <= edge.min() <= edge.max() <= 1.001:
        raise ValueError(f"its edge must be from 0 to 1, got {edge.min()} to {edge.max()}")
    return Contours(edge, maps.theta)


def read_prediction(path: Path) -> Contours:
    """Reads `edge_ori` from .mat, `label` from .h5, a `Scene` from .npz, or a grey picture."""
    with naming(path):
        if (kind := path.suffix.lower()) == ".mat":
            fields = _matlab(path)["edge_ori"]
            return _checked(Contours(fields["edge"], fields.get("ori")))
        if kind == ".npz":
            with np.load(path) as scene:
                return _checked(Contours(scene["contour"], theta_of(scene["direction"])))
        return _checked(
            _label(path) if kind == ".h5" else Contours(read_image(Image.open(path))[..., 1])
        )


def read_truths(path: Path) -> list[Contours]:
    """Reads each labeller's contours: `gtStruct` or BSDS500's `groundTruth` from .mat, or .h5."""

    def cells(value: object, is_one: bool) -> list:
        return [value] if is_one else list(value)  # type: ignore[call-overload]

    with naming(path):
        if path.suffix.lower() == ".h5":
            return [_checked(_label(path))]
        contents = _matlab(path)
        if "groundTruth" in contents:
            labellers = cells(contents["groundTruth"], isinstance(contents["groundTruth"], dict))
            return [_checked(Contours(one["Boundaries"])) for one in labellers]
        if "gtStruct" not in contents:
            raise UserError(f"{path} holds neither gtStruct nor groundTruth")
        both = contents["gtStruct"]["gt_theta"]
        return [
            _checked(Contours(m[..., 0], m[..., 1]))
            for m in cells(both, getattr(both, "ndim", 1) == 3)
        ]


def write_prediction(path: Path, predicted: Contours) -> None:
    import scipy.io

    fields = {"edge": predicted.edge, "ori": predicted.theta}
    scipy.io.savemat(path, {"edge_ori": fields}, do_compression=True)


def write_truths(path: Path, truths: Sequence[Contours]) -> None:
    """Writes all labellers to a .mat file, or the first to an .h5 file."""
    import h5py
    import scipy.io

    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("label", data=np.array([truths[0]], np.float32), compression="gzip")
        return
    cells = np.empty(len(truths), object)
    for index, truth in enumerate(truths):
        cells[index] = np.moveaxis(np.array(truth, np.float32), 0, -1)
    scipy.io.savemat(path, {"gtStruct": {"gt_theta": cells}}, do_compression=True)

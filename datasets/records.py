"""Examples as TFDS stores them.

TFDS can read these records, but its own coding is too slow: it compresses on one thread, and takes
a millisecond to decode a small example.
"""

import io
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import imagecodecs
import numpy as np
import tensorflow_datasets as tfds
from PIL import Image
from tensorflow_datasets.proto import tf_example_pb2

from bojax.datasets.example import MAPS, VIEWS, Example


class _Encoded(tfds.features.FeaturesDict):
    """Takes examples that `encode` has done, and is a plain FeaturesDict on disk."""

    def encode_example(self, example: Example) -> Example:
        return example

    def to_proto(self) -> Any:
        return tfds.features.FeaturesDict(dict(self.items())).to_proto()


def features(names: Collection[str], *, photographs: bool) -> tfds.features.FeaturesDict:
    """Returns the TFDS features of some maps. Photographs are kept as image files."""
    kinds = {
        name: tfds.features.Image(shape=(None, None, 3))
        if photographs and name in VIEWS
        else tfds.features.Tensor(shape=(None, None, *axes), dtype=dtype, encoding="zlib")
        for name, (dtype, axes) in MAPS.items()
        if name in names
    }
    return _Encoded({"id": np.int64, **kinds})


def encode(example: Example, files: Mapping[str, bytes], *, photographs: bool) -> Example:
    """Compresses an example's maps, without holding the interpreter lock."""
    encoded: Example = {"id": np.int64(example["id"])}
    for name in MAPS.keys() & example.keys():
        maps = np.ascontiguousarray(example[name])
        if photographs and name in VIEWS:
            encoded[name] = files.get(name) or bytes(imagecodecs.png_encode(maps, level=1))
        else:
            value = bytes(imagecodecs.deflate_encode(maps.tobytes(), level=1))
            encoded[name] = {"value": value, "shape": maps.shape}
    return encoded


class Records(Sequence[Example]):
    """A built split, with random access to the wanted maps of each example."""

    def __init__(self, source: Sequence[bytes], names: Collection[str]) -> None:
        self.source, self.names = source, [name for name in MAPS if name in names]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, index: Any) -> Any:
        fields = tf_example_pb2.Example.FromString(self.source[index]).features.feature
        example: Example = {"id": np.int64(fields["id"].int64_list.value[0])}
        for name in self.names:
            if name in fields:
                file = io.BytesIO(fields[name].bytes_list.value[0])
                example[name] = np.asarray(Image.open(file, formats=("JPEG", "PNG")))
            else:
                maps = np.empty(fields[f"{name}/shape"].int64_list.value, MAPS[name][0])
                value = fields[f"{name}/value"].bytes_list.value[0]
                imagecodecs.deflate_decode(value, out=maps.data.cast("B"))
                example[name] = maps
        return example

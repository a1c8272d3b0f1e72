"""TensorBoard's event files, written whole and without a thread, to a disk or a bucket."""

import struct
import time
from collections.abc import Mapping

import numpy as np
from etils import epath
from PIL import Image
from tensorboardX import summary
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import masked_crc32c

from bojax.storage import write_file

# A file is written again at each record, so past this many bytes a new one is begun.
LARGEST_FILE = 1 << 16
LARGEST_PICTURE = 1024


class Events:
    def __init__(self, workdir: epath.Path) -> None:
        self.folder, self.name, self.contents = workdir / "tensorboard", "", b""

    def write(
        self, step: int, scalars: Mapping[str, float], picture: Image.Image | None = None
    ) -> None:
        if not self.name or len(self.contents) > LARGEST_FILE:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.name, self.contents = f"events.out.tfevents.{int(time.time())}.{step:09d}", b""
        summaries = [summary.scalar(name, float(value)) for name, value in scalars.items()]
        if picture:
            (small := picture.copy()).thumbnail((LARGEST_PICTURE, LARGEST_PICTURE))
            summaries.append(summary.image("validation", np.asarray(small), dataformats="HWC"))
        for values in summaries:
            event = Event(wall_time=time.time(), step=step, summary=values).SerializeToString()
            for part in (struct.pack("<Q", len(event)), event):
                self.contents += part + struct.pack("<I", masked_crc32c(part))
        write_file(self.folder / self.name, self.contents)

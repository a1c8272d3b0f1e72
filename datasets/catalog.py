"""The data sets by name, built on first use."""

import dataclasses
import hashlib
import logging
import shutil
from collections.abc import Collection
from pathlib import Path

import filelock
import tensorflow_datasets as tfds
from etils import epath

from bojax import storage
from bojax.datasets.berkeley import Berkeley
from bojax.datasets.builder import Builder
from bojax.datasets.clutter import Clutter
from bojax.datasets.ehrenstein import Ehrenstein
from bojax.datasets.example import MAPS
from bojax.datasets.face_vase import FaceVase
from bojax.datasets.folder import Folder
from bojax.datasets.illusions import Illusions
from bojax.datasets.kanizsa import Kanizsa
from bojax.datasets.motion import Motion
from bojax.datasets.rds import Rds
from bojax.datasets.recipe import FileRecipe, Recipe
from bojax.datasets.records import Records
from bojax.datasets.rubin import Rubin
from bojax.datasets.scenes import Scenes
from bojax.datasets.shading import Shading
from bojax.datasets.synscapes import Synscapes
from bojax.datasets.vkitti2 import Vkitti2
from bojax.errors import UserError

_DRAWN = (Rds, Kanizsa, Ehrenstein, Shading, Rubin, FaceVase, Motion, Illusions, Scenes, Clutter)
BUILDERS: dict[str, type[Builder]] = {
    builder.name: builder for builder in (*_DRAWN, Vkitti2, Synscapes, Berkeley, Folder)
}

_MEANINGS = {"right": "right views", "category": "categories", "layers": "further input layers"}

_log = logging.getLogger(__name__)


def name_of(recipe: Recipe) -> str:
    return next(name for name, b in BUILDERS.items() if type(b.RECIPE) is type(recipe))


def with_source(recipe: Recipe, source: str | None) -> Recipe:
    if source is None:
        return recipe
    if not isinstance(recipe, FileRecipe):
        raise UserError(f"{name_of(recipe)} is drawn, and takes no --source")
    return dataclasses.replace(recipe, source=source)


def _check_needs(recipe: Recipe, present: Collection[str], needs: Collection[str]) -> None:
    for name in sorted(set(needs) - set(present)):
        raise UserError(
            f"this config needs {_MEANINGS.get(name, name)}, "
            f"which this {name_of(recipe)} data lacks"
        )


def _built(recipe: Recipe, root: epath.Path) -> epath.Path | None:
    """Returns the finished folder of a recipe. One whose source is gone can still be found."""
    pattern = f"{recipe.folder_name()}/{Builder.VERSION}/dataset_info.json"
    found = [info.parent for info in (root / name_of(recipe)).glob(pattern)]
    if len(found) > 1:
        raise UserError(
            f"{root} holds {len(found)} builds of {name_of(recipe)}: give the --source of one"
        )
    return found[0] if found else None


def _local_folder(recipe: Recipe, root: Path, stored: epath.Path | None) -> Path:
    """Builds a data set or fetches a stored one, unless another job has just done so."""
    if built := _built(recipe, epath.Path(root)):
        return Path(built)
    if stored:
        storage.copy_folder(stored, folder := root.joinpath(*stored.parts[-3:]))
        return folder
    for killed in (root / name_of(recipe) / recipe.folder_name()).glob("incomplete.*"):
        shutil.rmtree(killed)
    builder = BUILDERS[name_of(recipe)](recipe, data_dir=root)
    tfds.disable_progress_bar()  # the builder's own bars know their totals
    try:
        builder.download_and_prepare()
    except UserError as error:
        # TFDS puts its own words before the message.
        raise UserError(str(error).splitlines()[-1]) from error
    finally:
        tfds.enable_progress_bar()
    return Path(builder.data_dir)


def build(recipe: Recipe, data_dir: str | None = None, needs: Collection[str] = ()) -> Path:
    """Returns the local folder of a recipe's examples, after building them unless they are there.

    Args:
      recipe: The data set.
      data_dir: Where built data sets are kept. Random access to a bucket is too slow to train on,
        so one is mirrored in the local cache.
      needs: The maps without which it is not worth building.
    """
    root = epath.Path(data_dir or tfds.core.constants.get_default_data_dir()).expanduser()
    remote = root if storage.is_remote(root) else None
    mirror = storage.cache_folder() / "data" / hashlib.sha256(str(root).encode()).hexdigest()[:12]
    local = mirror if remote else Path(root)
    if not (folder := _built(recipe, epath.Path(local))):
        if not (stored := remote and _built(recipe, remote)):
            _check_needs(recipe, recipe.example("train", 0), needs)
        with filelock.FileLock(local / name_of(recipe) / f"{recipe.folder_name()[:12]}.lock"):
            folder = _local_folder(recipe, local, stored)
    if remote and not _built(recipe, remote):
        storage.copy_folder(folder, remote.joinpath(*folder.parts[-3:]), last="dataset_info.json")
    if "*" in recipe.folder_name():
        _log.warning(f"with no source to read, {name_of(recipe)} is the earlier build in {folder}")
    return Path(folder)


def load(
    recipe: Recipe,
    data_dir: str | None = None,
    needs: Collection[str] = (),
    wants: Collection[str] = tuple(MAPS),
) -> dict[str, Records]:
    """Returns each split, with the maps in `needs` and those in `wants` that it has."""
    builder = tfds.builder_from_directory(build(recipe, data_dir, needs))
    present = builder.info.features.keys()
    _check_needs(recipe, present, needs)
    sources = builder.as_data_source(deserialize_method=tfds.decode.DeserializeMethod.RAW_BYTES)
    names = {*needs, *wants} & set(present)
    return {str(split): Records(source, names) for split, source in sources.items()}

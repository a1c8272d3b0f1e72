"""The builders that read files, on small ones in the documented formats."""

import dataclasses
import os
import shutil
from pathlib import Path

import downloads
import numpy as np
import pytest
import tensorflow_datasets as tfds
from downloads import CAR, DEPTH, FIGURE, HOUSE, NEAR_CAR, SKY, THINGS, X, Y
from scenes import encode

from bojax.coding.edges import BEHIND, OWNS, TOUCHES
from bojax.datasets import catalog, vkitti2
from bojax.datasets.berkeley import BerkeleyRecipe
from bojax.datasets.example import targets
from bojax.datasets.folder import FolderRecipe
from bojax.datasets.synscapes import SynscapesRecipe
from bojax.datasets.vkitti2 import Vkitti2Recipe
from bojax.errors import UserError

STREET = np.array([0, 1, 3, 4, 2])[THINGS]
REAL = os.environ.get("BOJAX_REAL_DATA")
needs_real_data = pytest.mark.skipif(not REAL, reason="BOJAX_REAL_DATA is not set")


def ownership(example):
    return np.asarray(targets(example)["ownership"])


def test_vkitti2_has_the_paper_s_labels_and_no_scene_in_two_splits(tmp_path, data_dir):
    recipe = Vkitti2Recipe(downloads.vkitti2(tmp_path, frames=3))
    assert [{f.scene for f in frames} for frames in recipe.items.values()] == [
        {"01"},
        {"06"},
        {"18"},
    ]
    example = catalog.load(recipe, data_dir)["test"][0]
    np.testing.assert_equal(example, recipe.example("test", 0))
    np.testing.assert_equal(
        example,
        tfds.builder_from_directory(catalog.build(recipe, data_dir)).as_data_source("test")[0],
    )
    np.testing.assert_array_equal(ownership(example), encode(STREET))
    np.testing.assert_array_equal(example["category"] == 0, np.isin(THINGS, [CAR, NEAR_CAR]))
    np.testing.assert_allclose(
        example["disparity"][..., 0], 725.0087 * 0.532725 / DEPTH, rtol=0.003
    )
    np.testing.assert_allclose(vkitti2.FLOW_UNIT * example["layers"][9, 9], [3, -5], atol=0.01)


def test_vkitti2_reads_the_same_from_one_root_from_several_and_from_archives(tmp_path):
    one, several = (
        downloads.vkitti2(tmp_path / "one", frames=3),
        downloads.vkitti2(tmp_path / "several", frames=3, own_roots=True),
    )
    for root in several.iterdir():
        shutil.make_archive(tmp_path / "archives" / root.name, "tar", root)
    (several / "vkitti_2.0.3_classSegmentation/Scene01/clone/frames/classSegmentation").rename(
        several / "vkitti_2.0.3_classSegmentation/Scene01/clone/frames/classsegmentation"
    )
    examples = [
        Vkitti2Recipe(root).example("train", 1) for root in (one, several, tmp_path / "archives")
    ]
    np.testing.assert_equal(examples[1:], examples[:1] * 2)


def test_a_partial_vkitti2_says_what_is_missing_and_refuses_only_who_needs_it(tmp_path, caplog):
    root = downloads.vkitti2(
        tmp_path / "part", ["02"], 20, without=["rgb/Camera_1", "instance", "forward"]
    )
    recipe = Vkitti2Recipe(root)
    numbers = [[frame.number for frame in frames] for frames in recipe.items.values()]
    assert numbers == [list(range(14)), [15, 16], [18, 19]]
    assert "0 of 20 frames have right views" in caplog.text
    with pytest.raises(UserError, match="needs right views"):
        catalog.load(recipe, tmp_path / "built", needs=["right"])
    assert not (tmp_path / "built").exists()
    assert "right" not in catalog.load(recipe, tmp_path / "built")["test"][0]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("rgb/Camera_0/rgb_00001.jpg", b"\xff\xd8\xff", "cannot read"),
        ("depth/Camera_0/depth_00001.png", np.ones((9, 9), np.uint16), "is 9 x 9, but"),
        ("depth/Camera_0/depth_00001.png", np.uint8(THINGS), "not a 16-bit PNG"),
        ("classSegmentation/Camera_0/classgt_00001.png", downloads.photograph(0), "no class's"),
    ],
)
def test_a_bad_file_is_named_and_leaves_nothing_that_looks_built(name, values, cause, tmp_path):
    root = downloads.vkitti2(tmp_path / "source", without=["forward"])
    downloads.save(root / "Scene18/clone/frames" / name, values)
    with pytest.raises(UserError, match=cause) as error:
        catalog.build(Vkitti2Recipe(root), tmp_path / "built")
    assert f"Scene18/clone/frames/{name}" in str(error.value)
    assert not list((tmp_path / "built").rglob("dataset_info.json"))


def test_the_paper_s_rule_is_an_option(tmp_path):
    recipe = Vkitti2Recipe(downloads.vkitti2(tmp_path), rule="paper")
    assert (recipe.example("train", 0)["edges"][THINGS == SKY] != OWNS).all()
    assert recipe.folder_name() != dataclasses.replace(recipe, rule="surfaces").folder_name()


def test_synscapes_shows_all_contours_and_owns_only_its_three_categories(tmp_path, data_dir):
    recipe = SynscapesRecipe(downloads.synscapes(tmp_path), contours=True)
    assert recipe.items["test"][0]["rgb"].endswith("/10.png")
    example = catalog.load(recipe, data_dir)["train"][0]
    assert [example["category"][thing == THINGS][0] for thing in (CAR, NEAR_CAR, HOUSE)] == [
        1,
        0,
        -1,
    ]
    np.testing.assert_array_equal(targets(example)["contour"], encode(STREET).any(-1))
    np.testing.assert_array_equal(
        ownership(example).any(-1), encode(STREET).any(-1) & (example["category"] >= 0)
    )
    lines = np.diff(THINGS, axis=0, append=THINGS[-1:]) | np.diff(
        THINGS, axis=1, append=THINGS[:, -1:]
    )
    np.testing.assert_array_equal(example["left"][..., 0] == 0, lines != 0)


def test_berkeley_keeps_both_labellers_and_tests_on_the_held_out_archive(tmp_path, data_dir):
    for part, names in (("train", (11, 12, 13)), ("val", (5,))):
        shutil.make_archive(
            tmp_path / f"both/berkeley_{part}", "gztar", downloads.berkeley(tmp_path / part, names)
        )
    recipe = BerkeleyRecipe(tmp_path / "both")
    assert [[p.name for p in items] for items in recipe.items.values()] == [
        ["11", "12"],
        ["13"],
        ["5"],
    ]
    example = catalog.load(recipe, data_dir)["test"][0]
    np.testing.assert_array_equal(ownership(example), encode(FIGURE))
    assert (example["second_edges"][20, 50, 2], example["second_edges"][49, 50, 3]) == (
        TOUCHES,
        BEHIND,
    )


@pytest.mark.parametrize(
    "files",
    [
        {"depth/%s.png": np.uint16(4000 - 2000 * FIGURE)},
        {"depth/%s.exr": 4.0 - FIGURE, "masks/%s.png": np.uint8(255 * FIGURE)},
        {"disparity/%s.pfm": np.float32(5 * FIGURE - 3), "right/%s.jpg": downloads.photograph(9)},
        {"disparity/%s.png": np.uint8(3 + X // 9 + 8 * FIGURE)},
        {"masks/%s.npy": 700 * FIGURE, "order/%s.txt": "\ufeff700, 0\r\n".encode()},
        {"masks/%s.png": np.uint8([(0, 9, 0), (255, 0, 0)])[FIGURE], "order/%s.txt": b"#ff0000"},
    ],
)
def test_a_folder_gives_the_same_owners_from_each_kind_of_truth(files, tmp_path):
    downloads.save(tmp_path / "images/._a.png", b"left by macOS")
    example = FolderRecipe(downloads.folder(tmp_path, files)).example("train", 0)
    np.testing.assert_array_equal(ownership(example), encode(FIGURE))
    assert len(np.unique(example["labels"])) == 2


def test_measured_depth_as_input_is_the_same_in_any_unit(tmp_path):
    layers = [
        FolderRecipe(
            downloads.folder(
                tmp_path / str(unit), {"depth/%s.npy": np.where(Y < 70, unit * DEPTH, 0)}
            ),
            depth_input=True,
        ).example("test", 0)["layers"]
        for unit in (1, 1000)
    ]
    np.testing.assert_allclose(*layers, rtol=1e-5)
    assert (layers[0][40, 45] > layers[0][20, 20]).all()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "has left. Name a folder"),
        ({"depth/%s.png": downloads.photograph(0)}, r"depth/\w.png is a coloured picture"),
        ({"depth/%s.npy": np.array([None])}, r"cannot read .*depth/\w.npy"),
        ({"disparity/%s.png": np.uint16(256 + 2560 * FIGURE)}, "give --data.disparity-scale"),
        ({"masks/%s.jpg": np.uint8(FIGURE), "order/%s.txt": b"1"}, "save it as PNG"),
        (
            {"masks/%s.png": np.uint8(FIGURE), "order/%s.txt": b"8 9"},
            "must list values of its mask",
        ),
        ({"depth/%s_depth.npy": DEPTH}, "file of the same name"),
        (
            {"depth/%s.npy": DEPTH, "images/%s.bmp": downloads.photograph(0)},
            "are both the left file",
        ),
    ],
)
def test_a_folder_s_mistakes_are_named(files, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        FolderRecipe(downloads.folder(tmp_path, files)).example("train", 0)


def test_a_folder_s_own_splits_are_kept(tmp_path):
    for split, names in (("train", "abcd"), ("test", "a")):
        downloads.folder(tmp_path / split, {"depth/%s.npy": DEPTH}, names)
    assert FolderRecipe(tmp_path).splits == {"train": 3, "validation": 1, "test": 1}
    assert "/test/images/" in FolderRecipe(tmp_path).items["test"][0]["left"]


def test_changed_files_are_built_again_and_a_build_outlives_its_source(tmp_path):
    source, built = (
        downloads.folder(tmp_path / "mine", {"depth/%s.npy": 2.0 - FIGURE}),
        tmp_path / "built",
    )
    first = catalog.build(FolderRecipe(source), built)
    source.rename(tmp_path / "away")
    assert (
        catalog.build(FolderRecipe(source), built) == catalog.build(FolderRecipe(), built) == first
    )
    downloads.folder(source, {"depth/%s.npy": 1.0 + FIGURE})
    np.testing.assert_array_equal(
        ownership(catalog.load(FolderRecipe(source), built)["test"][0]), encode(1 - FIGURE)
    )


@needs_real_data
def test_on_real_frames_the_sky_owns_nothing_and_vehicles_own_against_the_road():
    recipe, names = Vkitti2Recipe(Path(REAL, "vkitti2")), list(vkitti2.CLASSES)
    owned = []
    for frame in map(recipe.read, recipe.items["train"][:60:10]):
        classes = frame.labels % vkitti2.INSTANCE
        assert (frame.edges[classes == names.index("sky")] != OWNS).all()
        above_road = (frame.category[:-1] == 0) & (classes[1:] == names.index("road"))
        owned.extend(frame.edges[:-1, :, 3][above_road] == OWNS)
    assert np.mean(owned) > 0.98


@needs_real_data
def test_two_real_labellers_mostly_agree():
    recipe = BerkeleyRecipe(Path(REAL, "berkeley_train.tar.xz"))
    read = map(recipe.read, recipe.items["train"][:10])
    second = np.concatenate([photo.second_edges[photo.edges == OWNS] for photo in read])
    assert (second == OWNS).sum() > 8 * (second == BEHIND).sum() > 0

"""The models "stereo" and "photo", and the command that runs them."""

import json
from pathlib import Path

import downloads
import jax
import numpy as np
import pytest
import scipy.io
import skimage.data
from PIL import Image
from pycocotools.coco import COCO
from scenes import boxes, iou, surfaces_of

import bojax
from bojax import pictures
from bojax.cli import main
from bojax.datasets.rds import draw_stereogram
from bojax.errors import UserError
from bojax.models import dinov2
from bojax.training import loop

SHAPE = (120, 360)
SQUARE = boxes((30, 170, 90, 250), shape=SHAPE) == 1


@pytest.fixture(scope="module")
def encoder():
    try:
        return dinov2.load_encoder()
    except UserError as error:
        pytest.skip(str(error))


def photographed_pair(ground, figure):
    """A piece of one photograph floats before another."""
    wall, card = skimage.data.coffee()[100:220], skimage.data.chelsea()[80:200, :360]
    left = np.where(SQUARE[..., None], card, wall[:, 120:480])
    mask, card = (np.roll(maps, -figure, 1) for maps in (SQUARE, card))
    return left, np.where(mask[..., None], card, wall[:, 120 + ground : 480 + ground])


def check_square(scene, ground, figure):
    assert iou(scene.labels == scene.labels[60, 210], SQUARE) > 0.85
    assert scene.layer[60, 210] > scene.layer[5, 210]
    assert np.median(scene.disparity[SQUARE]) == pytest.approx(figure, abs=0.5)
    assert np.median(scene.disparity[:25, 130:230]) == pytest.approx(ground, abs=0.5)


@pytest.mark.parametrize(("ground", "figure"), [(0, 3), (-60, -48), (100, 115)])
def test_stereo_finds_the_range_of_a_pair_with_unequal_exposure(ground, figure):
    left, right = photographed_pair(ground, figure)
    check_square(bojax.segment(left, np.uint8(0.6 * right + 20)), ground, figure)


def test_stereo_spans_128_pixels_of_random_dots():
    drawn = draw_stereogram(np.random.default_rng(0), [(SQUARE, 64)], dot=2, ground=-64)
    scene = bojax.segment(drawn.left, drawn.right)
    assert np.median(scene.disparity[SQUARE]) - np.median(
        scene.disparity[:25, :280]
    ) == pytest.approx(128, abs=1)


def test_nearby_sizes_are_not_compiled_again(caplog):
    left, right = photographed_pair(0, 5)
    bojax.segment(left, right).draw(left, right)
    with jax.log_compiles():
        for height, width in ((101, 333), (117, 290)):
            scene = bojax.segment(left[:height, :width], right[:height, :width])
            scene.draw(left[:height, :width], panels=["ownership", "arrows", "masks"])
    assert "Compiling" not in caplog.text
    np.testing.assert_array_equal(scene.labels, surfaces_of(scene.labels))


def test_the_command_goes_on_past_a_bad_file_and_keeps_equal_stems_apart(tmp_path, capsys):
    for name, figure in (("a/pair.png", 4), ("b/pair.bmp", 9)):
        downloads.save(tmp_path / name, np.hstack(photographed_pair(0, figure)))
    downloads.save(tmp_path / "a/cut.png", (tmp_path / "a/pair.png").read_bytes()[:999])
    flags = [
        "--side-by-side",
        "--also=labels,coco,mat",
        "--panels=anaglyph,arrows",
        "--palette=safe",
    ]
    with pytest.raises(SystemExit, match="1 of 3 inputs failed"):
        main(
            [
                "segment",
                str(tmp_path / "a"),
                str(tmp_path / "b"),
                *flags,
                f"--out={(out := tmp_path / 'out')}",
            ]
        )
    assert "cut.png: image file is truncated" in capsys.readouterr().err
    check_square(bojax.Scene(**np.load(out / "pair.npz")), 0, 4)
    check_square(scene := bojax.Scene(**np.load(out / "pair-2.npz")), 0, 9)
    np.testing.assert_array_equal(Image.open(out / "pair-2.labels.png"), scene.labels)
    np.testing.assert_array_equal(
        scipy.io.loadmat(out / "pair-2.mat")["edge_ori"]["edge"][0, 0], scene.contour
    )
    coco = COCO(out / "pair-2.coco.json")
    for note in json.loads((out / "pair-2.coco.json").read_text())["annotations"]:
        np.testing.assert_array_equal(mask := coco.annToMask(note) == 1, scene.labels == note["id"])
        assert (note["layer"], note["area"]) == (scene.layer[mask].max(), mask.sum())
    colours = np.asarray(Image.open(out / "pair-2.png")).reshape(-1, 1, 3).astype(int)
    assert abs(colours - pictures.PALETTES["safe"][:2]).sum(-1).min(0).max() < 40
    assert scene._repr_png_().startswith(b"\x89PNG")


def test_unequal_views_and_a_huge_picture_are_refused(tmp_path):
    Image.new("1", (9000, 8000)).save(tmp_path / "huge.png")
    with pytest.raises(UserError, match=r"huge\.png: it has 9000 x 8000 pixels, and the limit is"):
        bojax.segment(tmp_path / "huge.png")
    with pytest.raises(UserError, match="differ in size: 9 x 8 and 8 x 8"):
        bojax.segment(np.zeros((8, 9)), np.zeros((8, 8)))


def test_the_encoder_matches_the_reference_implementation(encoder):
    """The stored values are every 48th feature from Hugging Face's `Dinov2Model`."""
    image = np.random.default_rng(0).random((1, 70, 98, 3), np.float32)
    found = jax.jit(dinov2.DinoV2().apply)({"params": encoder}, image)[0, ..., ::48]
    np.testing.assert_allclose(
        found, np.load(Path(__file__).parent / "stored/dinov2_reference.npy"), atol=2e-3
    )


def test_a_missing_encoder_is_explained(tmp_path, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.delenv("BOJAX_ENCODER", raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(UserError, match=r"needs the encoder facebook/dinov2-small.*--encoder"):
        bojax.load_model("photo")
    with pytest.raises(UserError, match=r"is not the model\.safetensors of"):
        bojax.load_model("photo", encoder=tmp_path)


def test_the_cameraman_stands_in_front_of_the_sky_at_any_size(encoder):
    scene = bojax.segment(Image.fromarray(skimage.data.camera()).resize((700, 640)))
    coat, sky = (330, 150), (60, 600)
    assert scene.layer[coat] > scene.layer[sky]
    assert min(np.mean(scene.labels == scene.labels[at]) for at in (coat, sky)) > 0.1
    np.testing.assert_array_equal(scene.labels.max(), len(np.unique(scene.labels)))
    np.testing.assert_allclose(np.linalg.norm(scene.direction, axis=-1), 1, rtol=1e-5)
    border = scene.contour > 0.5
    red = scene.direction[border] @ (1, -1) > 0
    np.testing.assert_array_equal(red, scene.ownership[border].argmax(-1) == 0)


@pytest.mark.parametrize("name", ["stereo", "photo"])
def test_a_shipped_model_is_fine_tuned_on_a_folder(name, encoder, tmp_path, data_dir, monkeypatch):
    monkeypatch.setattr(loop, "_validate", lambda *_: None)
    files = {"right/%s.png": downloads.photograph(0), "disparity/%s.npy": 4.0 * downloads.FIGURE}
    flags = f"--config=folder_{name} --steps=2 --batch-size=1 --crop 32 32 --zooms 1"
    flags += " --model.working-size=64"
    source = downloads.folder(tmp_path / "mine", files)
    main(
        [
            "train",
            *flags.split(),
            f"--source={source}",
            f"--workdir={tmp_path}",
            f"--data-dir={data_dir}",
        ]
    )
    before, after = (bojax.load_model(model).params["borders"] for model in (name, tmp_path))
    change = jax.tree.leaves(
        jax.tree.map(lambda a, b: float(abs(np.subtract(a, b)).max()), before, after)
    )
    assert 0 < min(change) <= max(change) < 0.01

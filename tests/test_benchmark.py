import json
import os
from pathlib import Path

import downloads
import h5py
import numpy as np
import pytest
import scipy.io
from scenes import SHAPE
from scipy import ndimage, optimize
from skimage import morphology

from bojax.cli import main
from bojax.errors import UserError
from bojax.metrics import boundaries, formats
from bojax.metrics.boundaries import (
    CORRECT,
    FOUND,
    PREDICTED,
    Contours,
    count_matches,
    summarise_curve,
)

REAL = os.environ.get("BOJAX_REAL_DATA")


def line(column, theta=0.0, shape=(300, 400)):
    edge = np.zeros(shape)
    edge[50:150, column] = 1
    return Contours(edge, np.full(shape, theta))


def test_the_owner_lies_on_the_left_of_the_tangent():
    theta = boundaries.theta_of(np.array([[(-1, 0), (0, 1), (0.6, -0.8)]]))[0]
    np.testing.assert_allclose(
        [np.sin(theta), -np.cos(theta)], [[0, 1, -0.8], [-1, 0, 0.6]], atol=1e-9
    )


def test_a_doubled_line_is_half_right_and_a_distant_one_is_wrong():
    doubled = Contours(line(98).edge + line(102).edge)
    assert count_matches(doubled, [line(100)], 1)[0, [FOUND, CORRECT, PREDICTED]].tolist() == [
        100,
        100,
        200,
    ]
    assert count_matches(doubled, [line(98), line(102)], 1)[0, [FOUND, CORRECT]].tolist() == [
        200,
        200,
    ]
    assert count_matches(line(104), [line(100)], 1)[0, FOUND] == 0


@pytest.mark.parametrize("seed", range(3))
def test_as_many_pixels_match_as_in_a_dense_assignment(seed):
    maps = np.zeros((2, 300, 400))
    maps[:, :60:2, :60:2] = np.random.default_rng(seed).random((2, 30, 30)) < 0.2
    ours, theirs = map(np.argwhere, maps)
    near = np.linalg.norm(ours[:, None] - theirs, axis=-1) <= 0.0075 * 500
    most = near[optimize.linear_sum_assignment(near, maximize=True)].sum()
    assert count_matches(Contours(maps[0]), [Contours(maps[1])], 1)[0, FOUND] == most


def test_a_wrong_owner_costs_precision_and_only_oriented_recall():
    predicted = line(100)
    predicted.theta[:100] = np.pi
    counts = count_matches(predicted, [line(101, 0.5)], 3)[None]
    scores = [summarise_curve(counts, name)["ods"] for name in boundaries.CURVES]
    assert scores == pytest.approx([1, 2 / 3, 0.5])
    assert boundaries.figure_ground_accuracy(predicted, line(101, 0.5)) == 0.5


def test_thinning_is_matlab_s_as_scikit_image_has_it():
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=SHAPE), 2) > 0
    np.testing.assert_array_equal(boundaries.thinned(blobs)[0], morphology.thin(blobs))


def test_suppression_leaves_the_crest_of_a_ridge_at_any_angle():
    off = np.hypot(*(np.indices(SHAPE) - np.reshape([36, 50], (2, 1, 1)))) - 25
    kept = boundaries.suppress(np.exp(-(off**2) / 4)) > 0.05
    assert np.mean(abs(off[kept]) < 0.8) > 0.9
    assert ndimage.label(~kept)[1] == 2


def test_the_field_s_files_hold_what_its_scripts_expect(tmp_path):
    truths = [line(9, 1.0), line(20, -2.0)]
    formats.write_prediction(tmp_path / "found.mat", truths[0])
    for name in ("truth.mat", "truth.h5"):
        formats.write_truths(tmp_path / name, truths)
    assert scipy.io.loadmat(tmp_path / "found.mat")["edge_ori"].dtype.names == ("edge", "ori")
    assert scipy.io.loadmat(tmp_path / "truth.mat")["gtStruct"]["gt_theta"][0, 0][0, 1].shape == (
        300,
        400,
        2,
    )
    with h5py.File(tmp_path / "truth.h5") as file:
        assert (file["label"].shape, file["label"].dtype) == ((1, 2, 300, 400), np.float32)
    np.testing.assert_equal(formats.read_prediction(tmp_path / "found.mat"), truths[0])
    np.testing.assert_equal(formats.read_truths(tmp_path / "truth.mat"), truths)
    np.testing.assert_equal(formats.read_truths(tmp_path / "truth.h5"), truths[:1])
    with pytest.raises(UserError, match=r"truth\.mat: it has no 'edge_ori'"):
        formats.read_prediction(tmp_path / "truth.mat")


def test_exported_labels_score_as_the_first_labeller_s_predictions(tmp_path):
    main(
        [
            "data",
            "export",
            "berkeley",
            f"--source={downloads.berkeley(tmp_path / 'fg')}",
            f"--out={tmp_path}",
        ]
    )
    (found := tmp_path / "found").mkdir()
    command = [
        "benchmark",
        f"--predictions={found}",
        f"--truth={tmp_path / 'berkeley/test'}",
        f"--out={tmp_path}",
    ]
    with pytest.raises(SystemExit, match="no prediction for 1 pictures"):
        main(command)
    (tmp_path / "berkeley/test/0.h5").rename(found / "0.h5")
    assert formats.read_prediction(found / "0.h5").theta[35, 30] == pytest.approx(np.pi / 2)
    main([*command, "--no-nms", "--thresholds=3"])
    scores = json.loads((tmp_path / "benchmark.json").read_text())
    assert scores["curves"]["oriented"]["precision"] == [1, 1, 1]
    assert (tmp_path / "benchmark.png").exists()


@pytest.mark.skipif(not REAL, reason="BOJAX_REAL_DATA is not set")
def test_the_scores_are_those_of_the_matlab_benchmark():
    root = Path(REAL, "bsds_bench")
    counts = [
        count_matches(
            formats.read_prediction(path),
            formats.read_truths(root / f"groundTruth/{path.stem}.mat"),
            5,
        )
        for path in (root / "png").glob("*.png")
    ]
    scores = summarise_curve(np.stack(counts), "boundary")
    expected = np.loadtxt(root / "test_2/eval_bdry.txt")[[3, 6, 7]]
    np.testing.assert_allclose(
        [scores[name] for name in ("ods", "ois", "ap")], expected, atol=0.002
    )

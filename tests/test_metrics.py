import numpy as np
import pytest
from scenes import SHAPE, boxes

from bojax.metrics.criterion import count_points, summarise
from bojax.metrics.panoptic import panoptic_quality


def line(row, start=10, stop=50, channel=0, value=1.0):
    maps = np.zeros((*SHAPE, 2), np.float32)
    maps[row, start:stop, channel] = value
    return maps


def score(*pairs):
    return summarise(np.stack([count_points(predicted, truth) for predicted, truth in pairs]))


@pytest.mark.parametrize(
    ("predicted", "precision", "recall"),
    [
        (line(21), 1, 1),
        (line(22), 0, 0),
        (line(20, channel=1), 0, 0),
        (line(20, value=0.11), 1, 1),
        (line(20, value=0.1), 0, 0),
        (line(np.s_[18:23], 8, 52), 1, 1),
        (line(20, stop=19), 1, 0.25),
        (line(20) + line(40), 0.5, 1),
    ],
    ids=["1 off", "2 off", "wrong owner", "faint", "too faint", "thick", "short", "extra"],
)
def test_the_paper_s_criterion(predicted, precision, recall):
    scores = score((predicted, line(20)))
    assert (scores["precision"], scores["recall"]) == pytest.approx((precision, recall))


def test_images_count_equally_and_empty_cases_apart():
    nothing, short = line(20, value=0), line(20, stop=14)
    scores = score((line(20), line(20)), (line(40), short), (nothing, nothing), (short, nothing))
    assert scores == {"precision": 0.5, "recall": 0.5, "f": 0.5, "empty": 0.5}


def test_panoptic_quality_by_hand():
    truth = boxes((0, 0, 20, 20), (40, 40, 60, 60))
    assert panoptic_quality(7 - truth, truth) == 1
    # One box is three quarters found, one is missed, and the ground takes in the rest.
    ground = 6400 / 6900
    assert panoptic_quality(boxes((0, 0, 20, 15)), truth) == pytest.approx((0.75 + ground) / 2.5)

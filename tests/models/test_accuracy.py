"""The shipped files on real validation pictures, through the serving path."""

import pytest

from pitwatch.models.repository import open_repository
from pitwatch_training.recipe import load_recipe
from pitwatch_training.scoring import Validation

NOT_REACHED = pytest.mark.xfail(strict=True, reason="a known failure: see docs/models.md")


@pytest.fixture(scope="module")
def ap50(data):
    scores = Validation(load_recipe("shipped"), data).run(open_repository()).scores()
    return {(score.set_name, score.label): score.ap50 for score in scores}


@pytest.mark.parametrize(
    ("set_name", "label", "least"),
    [
        ("hardhat-workers", "helmet", 0.93),
        ("hardhat-workers", "head", 0.93),
        ("construction-ppe", "person", 0.85),
        ("fire-smoke", "smoke", 0.45),
        ("ore-belt", "foreign_object", 0.75),
        ("fall-posture", "fallen", 0.80),
        ("smoking", "cigarette", 0.45),
        ("fire-smoke", "fire", 0.42),  # what the weights reach, so that it cannot fall unseen
        pytest.param("fire-smoke", "fire", 0.55, marks=NOT_REACHED),
        pytest.param("fire-smoke", "fire", 0.65, marks=NOT_REACHED),
    ],
)
def test_ap50(ap50, set_name, label, least):
    assert ap50[set_name, label] >= least

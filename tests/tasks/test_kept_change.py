from argparse import Namespace

import pytest

from espnet_ext.tasks.fine_tuning import kept_shares


@pytest.mark.parametrize(
    ("updates", "needed", "share"), [(50, 200, 0.7), (100, 200, 0.4), (500, 200, 0.4), (1, 0, 0.4)]
)
def test_a_short_training_keeps_more_of_its_change(updates, needed, share):
    args = Namespace(num_iters_per_epoch=updates, max_epoch=2, kept_change_updates=needed)
    args.kept_change = {"decoder": 0.4}
    assert kept_shares(args) == {"decoder": pytest.approx(share)}

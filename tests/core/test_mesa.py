import gc
import weakref

import mesa
import pytest

from herdsim.colony import ColonyModel
from herdsim.herd import HerdModel


@pytest.mark.parametrize("kind", [HerdModel, ColonyModel])
def test_a_model_that_has_run_is_freed(kind):
    model = kind(rng=1)
    model.advance(12)
    mesa.Agent(model)
    assert sorted(model.agents.get("unique_id")) == list(range(1, len(model.agents) + 1))
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None

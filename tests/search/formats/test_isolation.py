import os
import time

import pytest

from search.common.errors import UnreadableInput
from search.formats.isolation import run_apart


@pytest.mark.parametrize(("work", "argument", "cause"), [(time.sleep, 60, "slow"), (os._exit, 1, "damaged")])
def test_work_that_hangs_or_dies_costs_only_itself(work, argument, cause):
    with pytest.raises(UnreadableInput, match=cause):
        run_apart(work, argument, seconds=0.5, too_slow="Too slow.")
    assert run_apart(abs, -3, seconds=20, too_slow="") == 3

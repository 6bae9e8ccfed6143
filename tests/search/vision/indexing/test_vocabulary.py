import numpy as np
import pytest

from search.vision.indexing.vocabulary import Vocabulary
from search.vision.threads import using_cores


@pytest.mark.parametrize("count", [0, 1, 1001])
def test_a_second_core_learns_the_same_words(random_codes, count):
    codes = random_codes(count)
    alone = Vocabulary.train(codes, 50)
    with using_cores(2):
        helped = Vocabulary.train(codes, 50)

    np.testing.assert_array_equal(helped.centres, alone.centres)
    np.testing.assert_array_equal(helped.means, alone.means)

"""Photos made up of frames and words."""

import numpy as np

from search.lab.retrieval.interfaces import Bag, Described
from search.vision.features.description import Regions
from search.vision.features.extraction import extract

WORDS = 5000


def photo_of(frames, descriptors):
    regions = Regions(np.asarray(frames, np.float32), np.asarray(descriptors, np.float32))
    return Described(extract(np.zeros((8, 8, 3), np.uint8), regions), regions.descriptors)


def bag_of(frames, words, descriptors=None):
    photo = photo_of(frames, np.zeros((len(words), 128)) if descriptors is None else descriptors)
    features, weights = np.arange(len(words), dtype=np.int32), np.ones(len(words), np.float32)
    words = np.asarray(words, np.int32)
    return Bag(photo=photo, frames=photo.description.frames, features=features, words=words, weights=weights).by_word()


def street(length, per_unit=300):
    """Gives the view of a long wall from `left` to `left + width`. Every feature has a word of its own."""
    generator = np.random.default_rng(5)
    frames = generator.uniform([0, 0, 0.005], [length, 1, 0.02], (length * per_unit, 3))
    words = generator.permutation(WORDS)[: len(frames)]

    def view(left, width=1.0):
        seen = (frames[:, 0] > left) & (frames[:, 0] < left + width) & (frames[:, 1] < width)
        return bag_of((frames[seen] - [left, 0, 0]) / width, words[seen])

    return view


def shuffled(bag):
    """The same words in other places."""
    return bag_of(np.random.default_rng(1).permutation(bag.frames), bag.words)

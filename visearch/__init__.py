"""visearch from Python, with no server. Start with `visearch.open`."""

from search.common.errors import UnreadableInput
from visearch.collection import Added, Collection, draw_sample, open
from visearch_site import __version__

__all__ = ["Added", "Collection", "UnreadableInput", "__version__", "draw_sample", "open"]

"""The limits on a mask and a download. They are here so that the API can state them without loading OpenCV."""

DOWNLOAD_SIDE = 4096  # a 12-megapixel photo keeps its size
MAX_MASK_BYTES = 10_000_000
MAX_PAINTED_PERCENT = 30
MAX_HOLES = 12
MOST_SOURCES = 8

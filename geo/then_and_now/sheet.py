"""The download: both photos on one sheet, each with its date and credit."""

import textwrap
from io import BytesIO

from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont

from geo.common.credits import credit, short
from geo.then_and_now.pairing import Pair
from search.formats.xmp import XmpPacket

PAPER, INK = "#f6f2e9", "#1b2623"
WIDTH_PX, MARGIN_PX = 1000, 32  # of each photo, and around it
DATE_PX, CREDIT_PX, LINE_PX = 36, 20, 26
LETTERS_IN_LINE = 84
JPEG_QUALITY = 92
CHANGES = "Both are cropped, and the later one is warped to line up."


def sheet(pair: Pair) -> bytes:
    """A JPEG. The font that Pillow ships has only ASCII, so the credits are also in its XMP, as they were written."""
    sides = {"Then": pair.then, "Now": pair.now}
    headings = [f"{word}: {short(photo.when, 40) or 'undated'}" for word, photo in sides.items()]
    credits = [credit(photo) for photo in sides.values()]
    wrapped = [textwrap.wrap(anyascii(each), LETTERS_IN_LINE) for each in credits]
    wrapped[1].append(CHANGES)
    pictures = [Image.fromarray(pixels) for pixels in pair.pixels()]
    height = round(WIDTH_PX * pictures[0].height / pictures[0].width)
    words_top = height + MARGIN_PX * 3 // 2
    credits_top = words_top + DATE_PX * 4 // 3
    size = 2 * WIDTH_PX + 3 * MARGIN_PX, credits_top + LINE_PX * max(map(len, wrapped)) + MARGIN_PX
    paper = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(paper)
    for k, (picture, heading, lines) in enumerate(zip(pictures, headings, wrapped, strict=True)):
        left = MARGIN_PX + k * (WIDTH_PX + MARGIN_PX)
        paper.paste(picture.resize((WIDTH_PX, height), Image.Resampling.LANCZOS), (left, MARGIN_PX))
        draw.text((left, words_top), anyascii(heading), INK, ImageFont.load_default(DATE_PX))
        for row, line in enumerate(lines):
            draw.text((left, credits_top + row * LINE_PX), line, INK, ImageFont.load_default(CREDIT_PX))
    described = "\n".join([*map(". ".join, zip(headings, credits, strict=True)), CHANGES])
    authors = dict.fromkeys(short(photo.author) for photo in sides.values() if photo.author)
    packet = XmpPacket().updated({"dc:description": [described], "dc:contributor": list(authors)})
    encoded = BytesIO()
    paper.save(encoded, "JPEG", quality=JPEG_QUALITY, xmp=packet)
    return encoded.getvalue()

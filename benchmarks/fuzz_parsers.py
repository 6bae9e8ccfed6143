"""Atheris on the project's own parsers. Any error but UnreadableInput is a crash, as is 20 s or 1.5 GB for one input.

python -m benchmarks.fuzz_parsers [PARSER...] [--seconds S] [--seed N]

It needs `pip install -e ".[fuzzing]"`.
"""

import argparse
import io
import os
import random
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    b'exif:GPSLatitude="51,45.2N" exif:GPSLongitude="1,15.2W" exif:GPSImgDirection="90/1" '
    b'exif:DateTimeOriginal="2020-01-31T14:05:00+01:00"><dc:title><rdf:Alt><rdf:li xml:lang="x-default">Hall</rdf:li>'
    b"</rdf:Alt></dc:title></rdf:Description></rdf:RDF></x:xmpmeta>"
)
GPX = (
    b'<gpx version="1.1"><trk><trkseg><trkpt lat="1" lon="1"><time>2020-01-01T10:00:00Z</time></trkpt>'
    b'<trkpt lat="1" lon="1.001"><time>2020-01-01T10:01:00+02:00</time></trkpt></trkseg></trk></gpx>'
)
EXAMPLES = {
    "photo": [],  # drawn when needed
    "xmp": [XMP],
    "tagging": [XMP],
    "request": [b'{"title":"Trip","photo_ids":[1,2],"position":{"latitude":1.5}}'],
    "json": [
        b'{"geoData":{"latitude":51.7,"longitude":-1.2},"photoTakenTime":{"timestamp":"1580479500"},"description":"a"}',
        b'{"geo":[{"latitude":"51753400","longitude":"-1254000"}],'
        b'"date_taken":"2020-01-31 14:05:00","tags":[{"tag":"a"}]}',
    ],
    "manifest": [b'file,latitude,longitude,heading,taken,tags\na.jpg,51.7,"1,2 W",NE,31/01/2020 14:05,"a; b"\n'],
    "gazetteer": [
        b"title,latitude,longitude,type\nHall,51.7,-1.2,landmark\n",
        b"1\tHall\tHall\tHalle,Salle\t51.7\t-1.2\tS\tBLDG\tGB\t\tENG\t\t\t\t0\t\t60\tEurope/London\t2020-01-31\n",
    ],
    "track": [GPX],
    "offset": [b"+05:30", b"UTC-3.5", b"0:03:20"],
    "position": [b"51\xc2\xb045'12.2\"N, 1\xc2\xb015'14\"W", b"51,7534; -1,254"],
    "time": [b"31/01/2020 14:05", b"2020:01:31 14:05:00+01:00", b"43861.5", b"31 Jan 2020 2pm UTC"],
    "box": [b"10,20,300.5,400"],
    "bounds": [b"-1.3,51.7,181.2,51.8"],
    "html": [b'<div><a href="//a">Hall &amp; tower</a><span style="display:none">x</span><br></div>'],
    "words": [b"St. Mary's Church (north side), Oxford - IMG_0042"],
}
_NESTS = [(b"<a>", b"</a>"), (b"<rdf:li>", b"</rdf:li>"), (b"[", b"]"), (b'{"a":', b"}"), (b"(", b")"), (b"<a ", b"")]
_SHORT_BYTES, _LONGEST_BYTES = 4096, 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=", ".join(EXAMPLES))
    parser.add_argument("--seconds", type=int, default=5, help="for each parser")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)  # libFuzzer ends its process, so each has one
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(EXAMPLES):
        parser.error(f"There is no parser named {', '.join(unknown)}.")
    if options.inside:
        _fuzz(options.parsers[0], options.inside, options.seconds, options.seed)
    crashed = False
    for name in options.parsers or EXAMPLES:
        with TemporaryDirectory(prefix="visearch-fuzz-") as work:
            command = [sys.executable, "-m", "benchmarks.fuzz_parsers", name, "--inside", work]
            command += ["--seconds", str(options.seconds), "--seed", options.seed]
            run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
            if run.returncode:
                crashed, kept = True, Path(mkdtemp(prefix="visearch-crash-"))
                (kept / "log").write_text(run.stdout)
                for found in Path(work).glob("found-*"):
                    (kept / found.name).write_bytes(found.read_bytes())
            outcome = f"CRASHED; the input and the log are in {kept}" if run.returncode else run.stdout.splitlines()[-1]
            print(f"{name}: {outcome}", flush=True)
    sys.exit(crashed)


def swell(data: bytes, chance: random.Random, most: int) -> bytes:
    """Deep or large, as changing a few bytes never makes it: something is nested or repeated, up to `most` bytes."""
    marks = [found.end() for found in re.finditer(rb"[>:\[]", data)]
    at = chance.choice(marks) if marks and chance.random() < 0.8 else chance.randint(0, len(data))
    opening, closing = chance.choice([*_NESTS, *[(data[at : at + chance.randint(1, 40)] or b" ", b"")] * 4])
    count = max(most - len(data), 0) // len(opening + closing) // chance.choice([1, 10, 100, 1000])
    return data[:at] + opening * count + closing * count + data[at:]


def _fuzz(name: str, work: Path, seconds: int, seed: str) -> None:
    import atheris
    import django

    os.environ.update(DJANGO_SETTINGS_MODULE="visearch_site.settings", VISEARCH_HOME=str(work))
    with atheris.instrument_imports(include=["search", "geo"]):
        django.setup()
        parse = parser_named(name, work)
    from search.common.errors import UnreadableInput

    def attempt(data: bytes) -> None:
        with suppress(UnreadableInput):
            parse(data)

    (corpus := work / "corpus").mkdir()
    for number, example in enumerate(EXAMPLES[name] or _photos()):
        parse(example)  # an example that is refused would lead nowhere
        (corpus / str(number)).write_bytes(example)
    flags = [f"-max_total_time={seconds}", f"-seed={seed}", "-timeout=20", f"-artifact_prefix={work}/found-"]
    flags += [f"-max_len={_LONGEST_BYTES}", "-len_control=0", "-rss_limit_mb=1500"]

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        chance = random.Random(seed)
        if len(data) < _SHORT_BYTES and chance.random() < 0.002:
            return swell(data, chance, most)
        return atheris.Mutate(data[:_SHORT_BYTES], _SHORT_BYTES)

    atheris.Setup([sys.argv[0], str(corpus), *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def parser_named(name: str, work: Path) -> Callable[[bytes], object]:
    if name == "gazetteer":
        return _gazetteer_parser(work)
    from geo.common.bounds import parse_bounds
    from geo.places.naming.words import clauses, words
    from search.formats import boxes, coordinates, decode, manifest, sidecars, times, tracks
    from search.formats.markup import html_to_text

    def of_text(parse: Callable[[str], object]) -> Callable[[bytes], object]:
        return lambda data: parse(data.decode(errors="replace"))

    def sidecar(suffix: str) -> Callable[[bytes], object]:
        return lambda data: sidecars.read_sidecars([_saved(work / f"a.{suffix}", data)], on_problem=lambda _: None)

    (work / "a.jpg").touch()
    return {
        "photo": decode.decode,
        "xmp": sidecar("xmp"),
        "json": sidecar("json"),
        # Without separators, a row cannot name a file outside the temporary folder.
        "manifest": lambda data: manifest.read_manifest(_saved(work / "a.csv", data.translate(_NO_FOLDERS))),
        "request": _request,
        "tagging": _tagging,
        "track": lambda data: tracks.read_track(io.BytesIO(data)),
        "offset": of_text(tracks.parse_offset),
        "position": of_text(lambda text: coordinates.parse_position(*coordinates.split_pair(text))),
        "time": of_text(lambda text: (times.standard_time(text), times.typed_time(text, day_first=True))),
        "box": of_text(lambda text: boxes.clip_box(boxes.parse_box(text), 640, 480)),
        "bounds": of_text(parse_bounds),
        "html": of_text(html_to_text),
        "words": of_text(lambda text: [words(clause) for clause in clauses(text)]),
    }[name]


_NO_FOLDERS = bytes.maketrans(b"/\\~%", b"----")


def _request(data: bytes) -> None:
    from rest_framework.exceptions import ParseError

    from search.web.defaults import BoundedJSONParser

    with suppress(ParseError):
        str(BoundedJSONParser().parse(io.BytesIO(data)))


def _tagging(packet: bytes) -> bytes:
    from geo.albums.shots import Method, placed_at
    from geo.albums.tagging import update_xmp
    from search.common.geometry import Position

    return update_xmp(packet, placed_at(Position(1, 2), 30, Method.MATCH), "Hall")


def _gazetteer_parser(work: Path) -> Callable[[bytes], object]:
    from geo.places.gazetteer import files, frames, layouts
    from search.formats.encodings import text_lines
    from search.formats.tables import TableReader

    def parse(data: bytes) -> None:
        with files.unpacked(_saved(work / "a.txt", data)) as file:
            reader = TableReader(text_lines(file), bare_tabs=True)
            layout = layouts.find_layout(reader)
            for cells in frames.read_cells(reader, layout):
                if layout.table is not layouts.Table.ALTERNATE_NAMES:
                    frames.to_places(cells, layout.table, language="en", report=lambda *_: None)

    return parse


def _saved(path: Path, data: bytes) -> Path:
    path.write_bytes(data)
    return path


def _photos() -> list[bytes]:
    from PIL import ExifTags, Image

    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.ImageDescription: "Hall"})
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 45.0, 12.0), 3: "W", 4: (1.0, 15.0, 14.0), 17: 90.0}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2020:01:31 14:05:00"}
    files = {kind: io.BytesIO() for kind in ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")}
    for kind, file in files.items():
        Image.new("RGB", (48, 32), "teal").save(file, kind, exif=exif.tobytes(), xmp=XMP)
    return [file.getvalue() for file in files.values()]


if __name__ == "__main__":
    main()

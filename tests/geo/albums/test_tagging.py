from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from geo.albums import tagging
from geo.albums.shots import Method, Placed, Shot, placed_at
from geo.albums.tagging import copy_of, sidecar_for
from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.decode import decode
from search.formats.folders import scan_folder
from search.formats.sidecars import read_sidecars
from search.formats.xmp import XmpPacket
from tests.pictures import picture, write_picture
from tests.trips import exiftool

HERE = Position(-33.8567844, -0.0001234)
NAME = "Opéra <b>&</b> House"
EDITED = """<?xml version="1.0"?><!-- kept --><x:xmpmeta xmlns:x="adobe:ns:meta/">
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about="" xmp:Rating="4"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="1,0.0N"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:Iptc4xmpCore="http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/">
<e:GPSLongitude>2.0</e:GPSLongitude><e:GPSLongitudeRef>E</e:GPSLongitudeRef>
<Iptc4xmpCore:Location>Our picnic</Iptc4xmpCore:Location>
<dc:subject><r:Bag><r:li>été</r:li><r:li>Anna</r:li></r:Bag></dc:subject></r:Description></r:RDF></x:xmpmeta>"""


def accepted(method=Method.MATCH):
    place = placed_at(HERE, 42, method)
    return Placed(1, Shot(name="a.jpg", landmark=NAME, chosen=place), place)


def position(tags, group):
    return pytest.approx((tags[f"{group}:GPSLatitude"], tags[f"{group}:GPSLongitude"]), abs=1e-7)


def others(tags):
    """What is neither ours to write nor a matter of where things lie in the file."""
    layout = ("Offset", "Start", "SourceFile", "ByteOrder", "Warning", "Composite:", "GPS", "visearch", ":Location")
    # Exiv2 drops tags that do not belong in the format, gives IPTC times a zone, and cannot move every maker's notes.
    rewritten = ("Photometric", "OtherImage", "WebP_Flags", "XMPToolkit", "IPTCDigest", "TimeCreated", "CreationTime")
    ignored = (*layout, *rewritten, "Nintendo:")
    return {name: value for name, value in tags.items() if not any(word in name for word in ignored)}


def pixels(data):
    return np.asarray(Image.open(BytesIO(data)))


def test_exiftool_reads_a_sidecar_back_to_the_same_position_and_name(tmp_path):
    (tmp_path / "a.xmp").write_bytes(sidecar_for(accepted(), write_picture(tmp_path / "a.jpg", 1)))
    (tags,) = exiftool(tmp_path / "a.xmp")
    assert position(tags, "XMP-exif") == HERE
    assert tags["XMP-iptcCore:Location"] == NAME
    assert tags["XMP-exif:GPSProcessingMethod"].startswith("visearch estimate")
    assert (tags["XMP-visearch:Estimated"], tags["XMP-visearch:RadiusMetres"]) == (True, 42)


def test_an_existing_sidecar_keeps_all_else_however_often_it_is_written(tmp_path):
    photo, sidecar = write_picture(tmp_path / "a.jpg", 1), tmp_path / "a.jpg.xmp"
    sidecar.write_text(EDITED, encoding="utf-8")
    sidecar.write_bytes(once := sidecar_for(accepted(), photo))
    assert sidecar_for(accepted(), photo) == once
    assert b"<!-- kept -->" in once
    (tags,) = exiftool(sidecar)
    assert position(tags, "XMP-exif") == HERE
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Subject"]) == (4, ["été", "Anna"])
    assert (tags["XMP-iptcCore:Location"], tags["XMP-visearch:Landmark"]) == ("Our picnic", NAME)


def test_a_broken_sidecar_is_not_replaced(tmp_path):
    (tmp_path / "a.xmp").write_text(EDITED[:-40])
    with pytest.raises(UnreadableInput, match="not valid"):
        sidecar_for(accepted(), write_picture(tmp_path / "a.jpg", 1))


def test_a_sidecar_nested_deep_is_refused_with_its_cause(tmp_path):
    (tmp_path / "a.xmp").write_text(EDITED.replace("Anna", "<a>" * 3000 + "</a>" * 3000))
    with pytest.raises(UnreadableInput, match="nested"):
        copy_of(accepted(), write_picture(tmp_path / "a.jpg", 1))


def test_metadata_that_takes_too_long_to_rewrite_costs_only_its_own_copy(tmp_path, monkeypatch):
    names = "".join(f"<dc:a{number}>1</dc:a{number}>" for number in range(300_000))
    packet = EDITED.replace("<dc:subject>", f"{names}<dc:subject>").encode()
    Image.open(BytesIO(picture(1))).save(wide := tmp_path / "a.webp", xmp=packet)
    with monkeypatch.context() as patch:
        patch.setattr(tagging, "EMBEDDING_S", 0.001)  # a thousandth of what reading it takes
        data, sidecar, remark = copy_of(accepted(), wide)
    assert (data, b"33,51.4070640S" in sidecar, "too long" in remark) == (wide.read_bytes(), True, True)
    assert copy_of(accepted(), write_picture(tmp_path / "b.jpg", 1))[1:] == (None, "")


def test_a_result_that_is_not_accepted_is_written_nowhere(tmp_path):
    path, offered = write_picture(tmp_path / "a.jpg", 1), Placed(1, Shot(name="a"), accepted().placement)
    assert sidecar_for(offered, path) is None
    assert copy_of(offered, path) == (picture(1), None, "")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_a_copy_has_the_position_and_the_same_pixels(tmp_path, suffix):
    original, copy = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    Image.open(BytesIO(picture(1))).save(original)
    data, sidecar, remark = copy_of(accepted(), original)
    copy.write_bytes(data)
    (tags,) = exiftool(copy)
    assert (sidecar, remark) == (None, "")
    assert position(tags, "Composite") == position(tags, "XMP-exif").expected == HERE
    assert (tags["GPS:GPSLatitudeRef"], tags["GPS:GPSHPositioningError"]) == ("S", 42)
    assert tags["GPS:GPSProcessingMethod"].startswith("visearch estimate")
    assert tags["XMP-iptcCore:Location"] == NAME
    np.testing.assert_array_equal(pixels(data), pixels(original.read_bytes()))


def test_what_a_receiver_said_of_an_old_fix_is_not_said_of_the_new_position(tmp_path):
    exif, path = Image.Exif(), tmp_path / "a.jpg"
    exif[0x8825] = {1: "N", 2: (5, 0, 0), 3: "E", 4: (6, 0, 0), 9: "V"}
    Image.open(BytesIO(picture(1))).save(path, exif=exif)
    path.with_suffix(".xmp").write_bytes(
        XmpPacket().updated({"exif:GPSStatus": "V", "exif:GPSHPositioningError": "3000"})
    )
    data, sidecar, _ = copy_of(accepted(Method.TRACK), path)
    said = [decode(data).metadata, XmpPacket(sidecar).metadata()]
    assert [(each.position_void, each.position_error_m) for each in said] == [(False, 42)] * 2


def test_a_heic_is_copied_as_it_is_with_a_sidecar(tmp_path):
    Image.open(BytesIO(picture(1))).save(original := tmp_path / "a.heic")
    data, sidecar, remark = copy_of(accepted(), original)
    assert data == original.read_bytes()
    assert b"33,51.4070640S" in sidecar
    assert "sidecar" in remark


@pytest.mark.parametrize(("method", "source"), [(Method.RECOGNISED, ""), (Method.HAND, "file"), (Method.TRACK, "file")])
def test_what_was_written_is_never_read_back_as_the_cameras(tmp_path, method, source):
    path = write_picture(tmp_path / "a.jpg", 1, gps=(5, 6))
    (tmp_path / "b.xmp").write_bytes(sidecar_for(accepted(method), path))
    for metadata in (decode(copy_of(accepted(method), path)[0]).metadata, read_sidecars([tmp_path / "b.xmp"])):
        assert metadata.position_source == source
        assert metadata.position == (pytest.approx(HERE, abs=1e-7) if source else None)


def test_an_estimate_that_was_moved_in_another_program_is_a_position_again(tmp_path):
    written = sidecar_for(accepted(), write_picture(tmp_path / "a.jpg", 1))
    (tmp_path / "a.xmp").write_bytes(written.replace(b"33,51.4070640S", b"33,52.0S"))
    assert read_sidecars([tmp_path / "a.xmp"]).position.latitude == pytest.approx(-33 - 52 / 60)


def test_real_files_keep_their_pixels_and_their_other_metadata(shared_data, tmp_path):
    pairs, inside = [], 0
    for number, found in enumerate(scan_folder(shared_data / "formats").photos):
        data, sidecar, remark = copy_of(accepted(), found.path)
        np.testing.assert_array_equal(pixels(data), pixels(found.path.read_bytes()), str(found.path))
        if not remark:
            pairs.append((found.path, tmp_path / f"{number}{found.path.suffix}", "Composite"))
            pairs[-1][1].write_bytes(data)
            inside += 1
        for old in (path for path in found.sidecars if path.suffix == ".xmp"):
            pairs.append((old, tmp_path / f"{number}.xmp", "XMP-exif"))
            pairs[-1][1].write_bytes(sidecar)
    assert inside > 60
    olds, news, groups = zip(*pairs, strict=True)
    lost = {}
    for before, after, group in zip(exiftool(*olds), exiftool(*news), groups, strict=True):
        assert position(after, group) == HERE, before["SourceFile"]
        lost[before["SourceFile"]] = {
            name: (value, after.get(name)) for name, value in others(before).items() if after.get(name) != value
        }
    assert {file: names for file, names in lost.items() if names} == {}

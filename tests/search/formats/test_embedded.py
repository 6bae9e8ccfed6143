import json
import struct
from datetime import UTC, datetime, timedelta, timezone
from io import BytesIO

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from search.formats.decode import decode

NO_NUMBER = IFDRational(0, 0)


def read(*, tags=None, gps=None, clock=None, kind="JPEG", **options):
    exif = Image.Exif()
    exif.update(tags or {})
    if gps:
        exif[IFD.GPSInfo] = gps
    if clock:
        exif[IFD.Exif] = clock
    data = BytesIO()
    Image.new("RGB", (16, 16)).save(data, kind, exif=exif.tobytes(), **options)
    return decode(data.getvalue()).metadata


def fix(latitude, longitude, north="N", east="E"):
    return {
        GPS.GPSLatitude: latitude,
        GPS.GPSLatitudeRef: north,
        GPS.GPSLongitude: longitude,
        GPS.GPSLongitudeRef: east,
    }


def xmp(attributes):
    return (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:exif="http://ns.adobe.com/exif/1.0/"'
        f' xmlns:dc="http://purl.org/dc/elements/1.1/"><rdf:Description {attributes}/></rdf:RDF>'
    ).encode()


def iptc(records):
    body = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in records)
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(body)) + body
    return b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_format_gives_the_cameras_position_and_heading(kind):
    metadata = read(kind=kind, gps=fix((33, 51, 36), (70, 30, 0), "S", "W") | {GPS.GPSImgDirection: 360})
    assert metadata.position == pytest.approx((-33.86, -70.5))
    assert (metadata.position_source, metadata.heading) == ("camera", 0)


def test_longitude_zero_is_a_real_position():
    assert read(gps=fix((51.4779, 0, 0), (0, 0, 0))).position == pytest.approx((51.4779, 0))


@pytest.mark.parametrize("value", [(0, 0, 0), (NO_NUMBER,) * 3, (400, 0, 0)])
def test_a_camera_without_a_fix_gives_way_to_the_next_source(value):
    assert read(gps=fix(value, value)).position is None
    metadata = read(gps=fix(value, value), xmp=xmp('exif:GPSLatitude="43,30N" exif:GPSLongitude="79,4.62W"'))
    assert (metadata.position, metadata.position_source) == (pytest.approx((43.5, -79.077)), "file")


def test_a_bad_altitude_or_heading_leaves_the_position_intact():
    metadata = read(
        gps=fix((1, 30, NO_NUMBER), (2, 0, 0)) | {GPS.GPSAltitude: NO_NUMBER, GPS.GPSImgDirection: NO_NUMBER}
    )
    assert json.dumps(metadata.to_json()) == '{"position": [1.5, 2.0], "position_source": "camera"}'


@pytest.mark.parametrize(
    "longitude",
    [
        'exif:GPSLongitude="79,4.62W"',
        'exif:GPSLongitude="79,4,37.2W"',
        'exif:GPSLongitude="79.077" exif:GPSLongitudeRef="W"',
        'exif:GPSLongitude="-79.077" exif:GPSLongitudeRef="W"',
        'exif:GPSLongitude="-79,4.62W" exif:GPSLongitudeRef="West"',
        'exif:GPSLongitude="79/1 4/1 372/10" exif:GPSLongitudeRef="W"',
    ],
)
def test_west_is_negative_with_the_sign_applied_once(longitude):
    assert read(xmp=xmp(f'exif:GPSLatitude="43,0N" {longitude}')).position == pytest.approx((43, -79.077))


@pytest.mark.parametrize(
    ("time", "offset", "taken"),
    [
        ("2024:03:25 14:05:09", "+02:00", datetime(2024, 3, 25, 14, 5, 9, tzinfo=timezone(timedelta(hours=2)))),
        ("2024:03:25 14:05:09", "   :  ", datetime(2024, 3, 25, 14, 5, 9, tzinfo=UTC)),
        ("0000:00:00 00:00:00", "", None),
        ("    :  :     :  :  ", "", None),
    ],
)
def test_the_capture_time_keeps_its_zone(time, offset, taken):
    assert read(clock={Base.DateTimeOriginal: time, Base.OffsetTimeOriginal: offset}).taken == taken


@pytest.mark.parametrize(
    "description",
    [
        "OLYMPUS DIGITAL CAMERA         ",
        "SONY DSC",
        "<Acme Z100, Acme #1>",
        '{"MAPLatitude": 55.6, "MAPLongitude": 13.2}',
        "DCIM\\100GOPRO\\GOPR0042.JPG",
        "IMG_20240325_140509",
        "filter: 0; fileterIntensity: 0.0; filterMask: 0; module: photo;",
        "default",
    ],
)
def test_what_a_device_wrote_is_no_title(description):
    assert read(tags={Base.Make: "Acme", Base.Model: "Z100", Base.ImageDescription: description}).title == ""


@pytest.mark.parametrize("description", ["Radcliffe Camera", "1984", "Acme factory", "[draft] Oxford: the Bodleian"])
def test_what_a_person_wrote_is_a_title(description):
    assert read(tags={Base.Make: "Acme", Base.ImageDescription: description}).title == description


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_exif_and_iptc_words_keep_their_accents(encoding):
    records = [(5, "Café"), (25, "Výlet"), (25, "SONY DSC"), (25, "Zürich"), (55, "20240325"), (60, "140509+0100")]
    metadata = read(
        tags={Base.Artist: "José".encode(encoding), Base.Copyright: "© 2020".encode(encoding)},
        extra=iptc((number, text.encode(encoding)) for number, text in records),
    )
    assert (metadata.title, metadata.tags) == ("Café", ("Výlet", "Zürich"))
    assert (metadata.author, metadata.licence) == ("José", "© 2020")
    assert metadata.taken == datetime(2024, 3, 25, 13, 5, 9, tzinfo=UTC)


def test_an_xmp_title_wins_over_the_exif_description():
    assert read(tags={Base.ImageDescription: "Old"}, xmp=xmp('dc:title="New"')).title == "New"


def test_damaged_xmp_leaves_the_rest():
    assert read(gps=fix((1, 0, 0), (2, 0, 0)), xmp=b"<x:xmpmeta").position == (1, 2)


SCANNED = {Base.DateTimeOriginal: "2019:05:06 10:11:12"}
PHOTOSHOP = 'xmlns:p="http://ns.adobe.com/photoshop/1.0/"'


@pytest.mark.parametrize(
    ("options", "edtf"),
    [
        ({"xmp": xmp(f'{PHOTOSHOP} p:DateCreated="1905"'), "clock": SCANNED}, "1905"),
        ({"xmp": xmp(f'{PHOTOSHOP} p:DateCreated="c. 1910"'), "clock": SCANNED}, "1910~"),
        ({"xmp": xmp('dc:date="1920s"'), "clock": SCANNED}, "192X"),
        ({"extra": iptc([(55, b"19230600")]), "clock": SCANNED}, "1923-06"),
        ({"clock": {Base.DateTimeOriginal: "1905:00:00 00:00:00"}}, "1905"),
    ],
)
def test_a_loose_date_inside_a_scan_is_kept_and_the_scanners_clock_is_not(options, edtf):
    said = read(**options)
    assert (said.date.edtf, said.taken) == (edtf, None)


@pytest.mark.parametrize(
    "options",
    [
        {"extra": iptc([(90, b"Oxford"), (101, b"England")])},
        {"xmp": xmp(f'{PHOTOSHOP} p:City="Oxford" p:Country="England"')},
    ],
)
def test_a_city_is_a_place_by_name_and_no_position(options):
    said = read(**options)
    assert (said.place, said.position) == ("Oxford, England", None)

from io import BytesIO

import pytest

from search.common.errors import UnreadableInput
from search.formats.encodings import caption_text, checked_encoding, text_lines

TITLES = {
    "cp1252": ["Château de Chambord", "Kölner Dom", "St Paul’s"],
    "cp1250": ["Karlův most", "Příbram", "Łódź"],
    "cp1254": ["Ayasofya İstanbul", "Boğaziçi Köprüsü", "Kız Kulesi"],
    "cp1251": ["Красная площадь", "Невский проспект", "Эрмитаж"],
    "cp1253": ["Ακρόπολη", "Λευκός Πύργος", "Θεσσαλονίκη"],
    "cp1255": ["הכותל המערבי", "ירושלים", "תל אביב"],
    "cp1256": ["برج خليفة", "الأهرامات", "القاهرة"],
    "cp932": ["東京タワー", "浅草寺の雷門", "富士山"],
    "gbk": ["天安门广场", "故宫博物院", "上海外滩"],
    "cp949": ["경복궁", "남산타워", "서울 숭례문"],
}


def to_text(data, *options):
    return "".join(text_lines(BytesIO(data), *options))


def table(titles):
    return "file,title\r\n" + "".join(f"IMG_{number:04}.jpg,{title}\r\n" for number, title in enumerate(titles))


@pytest.mark.parametrize("code_page", TITLES)
def test_a_table_reads_alike_in_its_own_code_page_and_in_unicode(code_page):
    text = table(TITLES[code_page])
    assert {to_text(text.encode(encoding)) for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16")} == {text}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_at_the_end_of_a_long_table(encoding):
    text = table(["Tower Bridge"] * 20_000 + ["Città del Vaticano"])
    assert to_text(text.encode(encoding)) == text


@pytest.mark.parametrize("caption", ["", "é", "Matipó River", "© Ann", "Café\0\0\0\0"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_short_western_caption_is_not_taken_for_another_script(caption, encoding):
    assert caption_text(caption.encode(encoding)) == caption


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_no_guess_and_outranks_an_encoding_that_was_given(encoding):
    text, guesses = table(["A+B-C ~{x~}"] if encoding == "ascii" else TITLES["cp1250"]), []
    assert {to_text(text.encode(encoding), given, guesses.append) for given in ("", "cp1251")} == {text}
    assert guesses == []


@pytest.mark.parametrize("name", ["klingon", "base64", "a\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(UnreadableInput, match="not an encoding"):
        checked_encoding(name)

import io
import os

from django.core.management.base import OutputWrapper

from geo.common.output import write_out


def test_output_is_utf8_in_any_locale():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    write_out(OutputWrapper(stream), ["東京\r\n"])
    assert stream.buffer.getvalue() == "東京\r\n".encode()


def test_control_characters_do_not_act_on_a_terminal():
    screen, device = os.openpty()
    with open(device, "w") as terminal, open(screen, "rb", buffering=0) as shown:
        write_out(OutputWrapper(terminal), ["a\x1b]0;title\x07\r\n"])
        assert shown.readline().endswith(b"a\\x1b]0;title\\x07\r\n")

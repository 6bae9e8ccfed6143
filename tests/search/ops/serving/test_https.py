import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
from django.core.management import CommandError, call_command

MANUAL = Path(__file__).resolve().parents[4] / "docs" / "deploying.md"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Made by the very commands that the manual gives."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    folder = tmp_path_factory.mktemp("keys")
    (recipe,) = re.findall(r"```sh\n(openssl.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    subprocess.run(["sh", "-ec", recipe], cwd=folder, env=os.environ | {"ADDRESS": "127.0.0.1"}, check=True)
    return folder


def test_a_curator_signs_up_over_https_and_gets_secure_cookies(cli, keys):
    server = cli.serve("--certificate", keys / "site.pem", "--key", keys / "site.key")
    assert server.url.startswith("https://")
    with httpx.Client(verify=ssl.create_default_context(cafile=keys / "root.pem"), trust_env=False, timeout=60) as web:
        web.get(server.setup_url)
        headers = {"X-CSRFToken": web.cookies["csrftoken"], "Origin": server.url.rstrip("/")}
        account = {"username": "curator", "password": "a long pass phrase"}
        assert web.post(server.setup_url, data=account, headers=headers).status_code == 302
        assert {cookie.name: cookie.secure for cookie in web.cookies.jar} == {
            "csrftoken": True,
            "visearch_session": True,
        }


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"key": "site.key"}, "needs both"),
        ({"certificate": "root.pem", "key": "site.key"}, "its own key"),
        ({"certificate": "lost.pem", "key": "site.key"}, "No such file"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(keys, files, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("serve", port=0, **{option: keys / name for option, name in files.items()})

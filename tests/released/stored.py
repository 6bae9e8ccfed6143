"""What the script that makes the stored data and the test that opens it share."""

import hashlib
import json
from pathlib import Path

STORED = Path(__file__).with_name("0.1.0")
PASSWORD = "a long pass phrase"
CENTURY_DAYS = 36_500  # so that nothing stored expires
SETTINGS = {"VISEARCH_ALBUM_DAYS": str(CENTURY_DAYS), "VISEARCH_AUTO_GAZETTEER": "0"}


def read(api, path, home):
    """A reply without the server's address and folder, or the checksum of a file."""
    reply = api.get(path)
    assert reply.is_success, (path, reply.text)
    if "json" not in reply.headers["Content-Type"]:
        return hashlib.sha256(reply.content).hexdigest()
    return json.loads(reply.text.replace(f"http://{api.base_url.netloc.decode()}", "").replace(str(home), "HOME"))

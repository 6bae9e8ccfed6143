"""The product's settings, kept away from the data of whoever runs the tests."""

import atexit
import os
import shutil
import socket
import tempfile

for name in [name for name in os.environ if name.startswith("VISEARCH_") or name in ("DATABASE_URL", "REDIS_URL")]:
    if name not in ("VISEARCH_MODEL_CACHE", "VISEARCH_WEIGHTS"):
        del os.environ[name]
os.environ["VISEARCH_HOME"] = scratch = tempfile.mkdtemp(prefix="visearch-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

# A port that is held but never listened on: without a stand-in, outside services are unreachable, for subprocesses too.
closed_port = socket.socket()
closed_port.bind(("127.0.0.1", 0))
atexit.register(closed_port.close)
for name in ("WIKIPEDIA_URL", "COMMONS_URL", "COMMONS_MEDIA", "GEONAMES_URL", "WIKIDATA_URL"):
    os.environ[f"VISEARCH_{name}"] = f"http://127.0.0.1:{closed_port.getsockname()[1]}"

from visearch_site.settings import *  # noqa: E402, F403
from visearch_site.settings import DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": f"{scratch}/tests.sqlite3"}  # a file, so that threads can share it
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
VISEARCH_THREADS = 1
WHITENOISE_AUTOREFRESH = True  # spares every test client a walk through the static files

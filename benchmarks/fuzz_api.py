"""Schemathesis on the API, as a visitor and as a curator. It needs `pip install -e ".[fuzzing]"`.

python -m benchmarks.fuzz_api [--seconds S] [--seed N]

The server has a temporary home, and outside services are the tests' stand-in on loopback.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import cpu_ms_of, curator_token, serving, use_home
from search.sample.town import render_town
from tests.stand_in.fixtures import stock
from tests.stand_in.server import StandIn

VISITORS_SHARE = 0.25  # of the time; most operations only refuse a visitor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="visearch-fuzz-") as folder, StandIn() as services:
        work = Path(folder)
        use_home(work / "home")
        os.environ.update(services.environment, NO_PROXY="127.0.0.1", VISEARCH_AUTO_GAZETTEER="0")
        render_town(town := work / "town")
        stock(services, town)
        cpu_ms_of("add", town / "reference.csv", "--public")
        token = curator_token()
        with serving(VISEARCH_PROXIES="1", HF_HUB_OFFLINE="1") as (_, api):
            album = api.post("albums/").raise_for_status().json()
            batch = [("files", (path.name, path.read_bytes())) for path in sorted(town.glob("queries/*"))[:3]]
            api.post(f"albums/{album['id']}/photos/", files=batch, headers={"X-Album-Key": album["key"]})
            environment = os.environ | {
                "SCHEMATHESIS_HOOKS": "benchmarks.fuzz_api_hooks",
                "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
                "FUZZ_TOWN": str(town),
                "FUZZ_ALBUM": f"{album['id']} {album['key']}",
            }
            statuses = []
            for who, share in (("", VISITORS_SHARE), (token, 1 - VISITORS_SHARE)):
                command = [
                    *(Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}schema/"),
                    *("--checks", "no_fault", "--phases", "coverage,fuzzing", "--max-examples", "10", "--no-shrink"),
                    *("--max-time", str(max(round(share * options.seconds), 1)), "--seed", options.seed),
                    *("--suppress-health-check", "all", "--warnings", "off", "--generation-database", "none"),
                    *("--max-redirects", "0"),
                ]
                statuses.append(subprocess.call(command, cwd=work, env=environment | {"FUZZ_TOKEN": who}))
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()

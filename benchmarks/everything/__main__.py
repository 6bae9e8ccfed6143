"""Times every feature through each interface that offers it, beside a peer or a floor measured in the same run.

Times are CPU time on one thread, summed over every process, unless a row says otherwise. The table goes to standard
output. A row that fails is reported as such, and the rest go on.
"""

import json
import os
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

from benchmarks.everything.bench import Bench, to_markdown
from benchmarks.everything.groups import GROUPS, WITH_REAL_PHOTOS, WITH_THE_WORLD, run_group
from benchmarks.everything.inputs import Inputs
from benchmarks.processes import cpu_ms_of, curator_token, use_home


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.everything", description=__doc__)
    parser.add_argument("data", type=Path, help="holds berlin, lund, landmarks, london, world, formats and gazetteer")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--json", type=Path, metavar="PATH", help="also write the rows there")
    kept = platformdirs.user_cache_path("visearch-benchmark", False)
    parser.add_argument("--inputs", type=Path, default=kept, help=f"keeps generated photos between runs ({kept})")
    parser.add_argument("--share", type=float, default=1, help="of each large input, for a quick trial: 0.1, say")
    parser.add_argument("--world", type=Path, metavar="HOME", help="a data folder with the world and no photos")
    arguments = parser.parse_args()
    if set(arguments.only) & set(WITH_THE_WORLD) and not arguments.world:
        parser.error("Guessing needs --world. To leave it out, name the other groups with --only.")
    os.environ.update(VISEARCH_OFFLINE="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    inputs = Inputs(arguments.data.resolve(), arguments.inputs.resolve())
    with TemporaryDirectory(prefix="visearch-benchmark-") as folder:
        work, token = Path(folder).resolve(), ""
        if set(arguments.only) & set(WITH_REAL_PHOTOS):
            use_home(work / "collection")
            cpu_ms_of("add", "--public", *inputs.collection())
            token = curator_token()
        homes = dict.fromkeys(WITH_REAL_PHOTOS, work / "collection") | dict.fromkeys(WITH_THE_WORLD, arguments.world)
        rows = []
        for group in arguments.only:
            bench = Bench(group=group, inputs=inputs, work=work / group, share=arguments.share, token=token)
            rows += run_group(bench, homes.get(group))
    print(to_markdown(rows))
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()

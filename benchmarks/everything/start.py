"""Cold start: each row is a new process."""

import subprocess
import sys
from statistics import median

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import SMALL
from benchmarks.processes import program_ms, serving
from geo.evaluation.running import PROGRAM

LIBRARIES = "django.db.models, rest_framework.serializers, numba, scipy.linalg, cv2, onnxruntime, pillow_heif"
_COUNT_COMPILING = """
import sys
from numba.core.event import install_recorder
from visearch_site.cli import main
with install_recorder("numba:compile") as compiled:
    main()
sys.exit(len(compiled.buffer) and "A kernel was compiled again.")
"""


def warm_ms(*command: object, repeats: int = 3, **variables: str) -> float:
    """The first run leaves bytecode and compiled kernels behind, as any earlier use would."""
    return median([program_ms(*command, **variables) for _ in range(1 + repeats)][1:])


def importing_libraries() -> Floor:
    return Floor("importing its libraries", lambda: warm_ms(sys.executable, "-c", f"import {LIBRARIES}"))


def measure(bench: Bench) -> None:
    python, photo = sys.executable, bench.inputs.scenes(SMALL)[0]
    bare = Floor("`django-admin --help`", lambda: warm_ms(python, "-m", "django", "--help", DJANGO_SETTINGS_MODULE=""))
    django = Floor("importing Django's ORM", lambda: warm_ms(python, "-c", "import django.db.models, django.urls"))
    libraries = importing_libraries()

    def locate_ms() -> float:
        ms = warm_ms(*PROGRAM, "locate", photo)
        subprocess.run([python, "-c", _COUNT_COMPILING, "locate", photo], check=True, stdout=subprocess.DEVNULL)
        return ms

    def serve_ms() -> float:
        with serving() as (server, _):
            return server.cpu_ms()

    def first_ms() -> float:
        return program_ms(*PROGRAM, "sources", VISEARCH_HOME=str(bench.work / "new"))

    bench.row("`visearch --help`", "command", lambda: warm_ms(*PROGRAM, "--help"), bare, at_most=2)
    bench.row("`visearch sources`", "command", lambda: warm_ms(*PROGRAM, "sources"), django, at_most=3)
    bench.row("The same, making a new data folder", "command", first_ms, django, at_most=6)
    bench.row("Locating one photo, with no kernel compiled again", "command", locate_ms, libraries, at_most=3)
    bench.row("The site and its worker, until queries are answered", "command", serve_ms, libraries, at_most=10)

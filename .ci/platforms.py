"""Checks that `make run` finds a wheel of every library on each machine that the README lists. It installs nothing."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]

# The macOS version or None for Linux, the processor, the newest Python 3.x, and whether it builds 3D models.
MACHINES = [
    (None, "x86_64", 14, True),
    (None, "aarch64", 14, False),
    (15, "arm64", 14, True),
    (14, "arm64", 14, True),
    (13, "arm64", 12, False),
    (12, "arm64", 12, False),
    (15, "x86_64", 13, False),
    (14, "x86_64", 13, False),
    (13, "x86_64", 13, False),
    (12, "x86_64", 12, False),
]


def wanted(macos, processor):
    """The markers are read here because uv knows no `platform_version` for another machine."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    machine = {
        "sys_platform": "darwin" if macos else "linux",
        "platform_machine": processor,
        "platform_version": f"Darwin Kernel Version {macos + 9}.6.0" if macos else "#1 SMP",
    }
    listed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["3d"])
    return "\n".join(str(one).partition(";")[0] for one in listed if not one.marker or one.marker.evaluate(machine))


def resolve(macos, processor, python):
    target = f"{processor.replace('arm64', 'aarch64')}-{'apple-darwin' if macos else 'manylinux_2_28'}"
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--constraint", "requirements.txt"]
    command += ["--only-binary", ":all:", "--python-platform", target, "--python-version", python]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{macos or 15}.0"}
    asked = wanted(macos, processor)
    return subprocess.run(command, input=asked, cwd=ROOT, env=environment, text=True, capture_output=True)


def main():
    for macos, processor, newest, builds_3d in MACHINES:
        name = f"{f'macOS {macos}' if macos else 'Linux'} on {processor}"
        for minor in range(11, newest + 1):
            found = resolve(macos, processor, f"3.{minor}")
            if found.returncode or ("pycolmap==" in found.stdout) != builds_3d:
                sys.exit(f"{name}, Python 3.{minor}: {found.stderr or 'the marker on pycolmap is wrong'}")
        print(f"{name}: Python 3.11 to 3.{newest}")


if __name__ == "__main__":
    main()

import json
import re

from tests.programs import Cli


def test_a_model_built_by_the_command_survives_a_backup_and_gives_locate_a_camera(cli, town, tmp_path):
    header, *rows = (town / "reference.csv").read_text().splitlines()
    (tmp_path / "abbey.csv").write_text("\n".join([header, *(f"{town}/{row}" for row in rows if "abbey-" in row)]))
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"  # the command and its workers list what they import
    assert (added := cli("add", tmp_path / "abbey.csv")).returncode == 0
    assert cli("reconstruct").stdout.splitlines()[1].split() == ["1", "6", "no", "Twinspire", "Abbey"]
    assert "Landmark 2: There is no such landmark." in cli("reconstruct", 1, 2).stderr

    built = cli("reconstruct", 1, "--ply", tmp_path / "abbey.ply")
    assert built.returncode == 0, built.stderr
    assert "3D model of Twinspire Abbey: 6 cameras" in built.stdout
    # Their OpenMP runtimes abort a process that loads both, on macOS.
    assert set(re.findall(r"\| +(faiss|pycolmap)$", added.stderr + built.stderr, re.MULTILINE)) == {"pycolmap"}
    assert (tmp_path / "abbey.ply").read_bytes().startswith(b"ply\n")
    assert cli("reconstruct", 1, "--ply", tmp_path / "abbey.ply").returncode == 1

    assert cli("backup", tmp_path / "backup").returncode == 0
    restored = Cli(tmp_path)
    assert restored("restore", tmp_path / "backup").returncode == 0
    assert restored("check").returncode == 0
    answer = json.loads(restored("locate", "--format", "jsonl", town / "queries/query-3.jpg").stdout)
    assert 285 < answer["camera"]["heading"] < 335
    assert f"facing {round(answer['camera']['heading'])}°" in restored("locate", town / "queries/query-3.jpg").stdout

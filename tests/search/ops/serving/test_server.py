import os
import signal
import socket
from ipaddress import ip_address

import httpx
import psutil
import pytest

from search.jobs.claims import is_running
from search.management.commands.serve import greeting
from search.ops.serving.server import Listener, check_listener
from tests.pictures import picture
from tests.programs import descendants, wait_for


def test_new_server_works_from_setup_link_to_import_and_stops_cleanly(cli, tmp_path, monkeypatch):
    (tmp_path / "cv2.py").write_text("raise SystemExit('a stray file was run')")
    monkeypatch.chdir(tmp_path)
    cli.env["VISEARCH_METRICS_TOKEN"] = "monitor"
    server = cli.serve()
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as web:
        assert web.get("static/leaflet/leaflet.js").status_code == 200
        assert web.get("/").headers["Referrer-Policy"] == "strict-origin-when-cross-origin"
        assert web.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
        assert "DEBUG" not in web.get("no-such-page/").text
        assert web.get(server.setup_url).status_code == 200

        code = "from search.ops.accounts import *; create_first_curator(setup_token(), 'curator', 'a long pass phrase')"
        assert cli("shell", "-c", code).returncode == 0
        web.headers["Authorization"] = f"Bearer {cli('token').stdout.strip()}"
        job = web.post("api/v1/sources/upload/", files={"files": ("a.jpg", picture(1))}).json()["job"]
        wait_for(lambda: web.get(f"api/v1/jobs/{job['id']}/").json()["state"] == "done")
        assert web.get("api/v1/status/").json()["photos"] == 1

        wait_for(lambda: web.get("ready").is_success)
        metrics = web.get("metrics", headers={"Authorization": "Bearer monitor"}).text
        assert 'visearch_requests_total{route="/api/v1/sources/upload/",status="201"} 1.0' in metrics

    processes = descendants(server)
    priorities = {
        any("celery_worker" in word for word in process.cmdline()): process.nice()
        for process in psutil.Process(server.pid).children()
    }
    assert priorities == {False: os.nice(0), True: min(os.nice(0) + 5, 19)}
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0
    wait_for(lambda: not any(map(is_running, processes)))
    assert "Traceback" not in server.log.read_text()


def test_killed_server_leaves_no_process(cli):
    server = cli.serve()
    wait_for(lambda: cli.sql("SELECT 1 FROM search_job WHERE state = 'done'"))
    processes = descendants(server)
    assert processes
    server.kill()
    wait_for(lambda: not any(map(is_running, processes)))


def test_port_in_use_is_refused_even_if_its_owner_would_share():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken, pytest.raises(OSError, match="in use"):
        check_listener("127.0.0.1", taken.getsockname()[1])


def test_loopback_server_offers_nothing_to_the_network():
    listener = check_listener("localhost", 0)
    assert (listener.network_addresses, listener.url(listener.own_address)) == (
        [],
        f"http://127.0.0.1:{listener.port}/",
    )


def test_server_on_every_address_accepts_the_names_it_prints():
    listener = Listener("0.0.0.0", ip_address("0.0.0.0"), 8000)
    assert {str(address) for address in listener.network_addresses} | {socket.gethostname()} <= set(listener.host_names)
    assert listener.url(listener.own_address) == "http://127.0.0.1:8000/"


def test_greeting_gives_a_phone_its_address_and_a_code(db):
    text = greeting(Listener("192.0.2.7", ip_address("192.0.2.7"), 8000))
    assert "open http://192.0.2.7:8000/" in text
    assert text.count("█") > 50

import logging
import threading
import uuid

import pytest
from prometheus_client.parser import text_string_to_metric_families

from search.ops.serving.admission import Line, client_address
from search.ops.serving.monitoring import warming_up
from visearch_site.logs import WithoutSecrets


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "client"),
    [
        (0, "192.0.2.1", "198.51.100.7", "192.0.2.1"),
        (1, "127.0.0.1", "forged, 198.51.100.7", "198.51.100.7"),
        (2, "127.0.0.1", "203.0.113.1, 198.51.100.7, 192.0.2.1", "198.51.100.7"),
        (1, "127.0.0.1", "", "127.0.0.1"),
        (0, "::ffff:192.0.2.1", "", "192.0.2.1"),
        (1, "127.0.0.1", "2001:db8::1:2", "2001:db8::/64"),
    ],
)
def test_only_the_sites_own_proxies_are_believed(rf, settings, proxies, peer, forwarded, client):
    settings.VISEARCH_PROXIES = proxies
    assert client_address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == client


def test_a_turn_waits_for_the_one_before():
    line, order = Line(places=4, at_once=1), []

    def second():
        with line.turn("another"):
            order.append("second")

    with line.turn("one"):
        (thread := threading.Thread(target=second)).start()
        thread.join(0.05)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_a_warming_server_is_healthy_but_not_ready_under_any_name(visitor, settings):
    settings.SECURE_SSL_REDIRECT = True

    def statuses():
        return [visitor.get(path, HTTP_HOST="192.0.2.1").status_code for path in ("/health", "/ready")]

    warming_up.set()
    try:
        assert statuses() == [200, 503]
    finally:
        warming_up.clear()
    assert statuses() == [200, 200]


def test_metrics_need_their_token_and_time_each_stage(collection, visitor, town, settings):
    assert visitor.get("/metrics", HTTP_AUTHORIZATION="Bearer ").status_code == 403
    settings.VISEARCH_METRICS_TOKEN = "for the monitor"
    assert visitor.get("/metrics", HTTP_AUTHORIZATION="Bearer guess").status_code == 403
    with (town / "queries/query-7.jpg").open("rb") as photo:
        visitor.post("/api/v1/locate/", {"photo": photo})
    visitor.get("/invitations/its-secret/")
    text = visitor.get("/metrics", HTTP_AUTHORIZATION="Bearer for the monitor").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    timed = {each.labels["stage"] for each in samples if each.name.endswith("stage_seconds_sum") and each.value > 0}
    assert timed >= {"wait", "decode", "describe", "shortlist", "verify", "turn", "rank", "estimate", "name"}
    assert [each.value for each in samples if each.name == "visearch_photos"] == [36]
    assert "its-secret" not in text


@pytest.mark.parametrize("text", ["/setup/{}/", "/invitations/{}/", "/results/{}/", "redis://:{}@queue/0"])
def test_the_log_holds_no_secret(text):
    secret = str(uuid.UUID(int=7))
    error = ValueError(text.format(secret))
    record = logging.makeLogRecord({"msg": "At %s", "args": (error,), "exc_info": (ValueError, error, None)})
    line = WithoutSecrets().format(record)
    assert (secret in line, line.count("[secret]")) == (False, 2)


@pytest.mark.parametrize(("path", "host"), [("/api/v1/docs/", "localhost"), ("/lost/", "localhost"), ("/", "other")])
def test_every_kind_of_page_has_the_strict_policy(visitor, path, host):
    policy = visitor.get(path, HTTP_HOST=host)["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'")
    assert "unsafe" not in policy


def test_the_deployment_check_is_clean_behind_a_proxy(cli):
    cli.env |= {"VISEARCH_HTTPS_PROXY": "1", "VISEARCH_HSTS_PRELOAD": "1"}
    checked = cli("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr

import pytest

from stream import subscribe
from stream.errors import RatingsError
from stream.web.guard import Access, origin_of
from stream.web.server import bind
from tests.support.events import result
from tests.support.servers import serving

EVENT = result("1", "A", "B")


@pytest.mark.parametrize("host", ["0.0.0.0", "0"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(RatingsError, match="need a token"):
        bind(host, 0, Access(token=""))


def test_a_port_in_use_is_named(api):
    with pytest.raises(RatingsError, match=f"port {api.base_url.port}"):
        bind("127.0.0.1", api.base_url.port, Access())


RIGHT = {"Authorization": "Bearer secret"}


def test_a_token_guards_every_route_but_probes_metrics_and_static_pages(log):
    with serving(log, token="secret") as api:
        for path, methods in api.get("/openapi.json").json()["paths"].items():
            for method in methods:
                for given in ({}, {"Authorization": "Bearer other"}, {"Authorization": "secret"}):
                    status = api.request(method, path, headers=given).status_code
                    assert status == (401 if path.startswith("/api/") else 200), path
        for path in (
            "//api/pools",
            "/api/pools/",
            "/%61pi/pools",
            "/api/pools?access_token=secret",
        ):
            assert api.get(api.address + path).status_code == 401
        for path in ("/", "/docs", "/static/main.js"):
            assert api.get(path).is_success
        assert api.post("/api/events", json=EVENT, headers=RIGHT).is_success
        assert api.get("/api/rejected", headers=RIGHT).is_success
        assert api.head("/api/stream?access_token=other").status_code == 401
        with api.listening(access_token="secret", after="0") as take:
            assert take(1)[0][1]["match_id"] == "1"


def test_a_public_server_opens_reads_but_not_writes_jobs_or_rejected_events(log):
    with serving(log, token="secret", public=True) as api:
        assert api.read("pools") == []
        assert api.head("/api/stream?topic=changes").is_success
        for path in ("/api/events", "/api/files", "/api/jobs/simulation", "/api/jobs/valuation"):
            assert api.post(path, json=EVENT).status_code == 401
        for path in ("rejected", "rejected/", "stream?topic=changes&topic=%72ejected"):
            assert api.head(f"/api/{path}").status_code == 401
            assert api.head(f"/api/{path}", headers=RIGHT).is_success


def test_a_public_server_lists_its_simulations_but_not_its_valuations(log):
    with serving(log, token="secret", public=True) as api:
        for path in ("jobs", "jobs/", "jobs?kind=valuation", "jobs?kind=simulation&kind=valuation"):
            assert api.get(f"/api/{path}").status_code == 401
        assert api.get("/api/jobs", headers=RIGHT).json() == []
        assert api.read("jobs", kind="simulation") == []
        assert api.get("/api/jobs/0123456789abcdef").status_code == 404


def test_a_subscriber_bears_the_token_from_the_environment(log, monkeypatch):
    with serving(log, token="secret") as api:
        with pytest.raises(RatingsError, match="Set RATINGS_TOKEN"):
            subscribe(api.address)
        monkeypatch.setenv("RATINGS_TOKEN", "secret")
        with subscribe(api.address) as subscriber:
            api.post("/api/events", json=EVENT, headers=RIGHT)
            assert next(iter(subscriber)).match_id == "1"


def test_only_a_named_site_may_read_and_it_may_not_write(log):
    site = {"Origin": "https://news.example"}
    with serving(log, origins=frozenset([origin_of("https://News.example:443/")])) as api:
        for reply in (
            api.head("/api/stream", headers=site),
            api.options("/api/pool", headers=site),
        ):
            assert reply.is_success
            assert reply.headers["access-control-allow-origin"] == site["Origin"]
        other = api.get("/api/pools", headers={"Origin": "https://news.example.org"})
        assert "access-control-allow-origin" not in other.headers
        assert api.post("/api/events", json=EVENT, headers=site).status_code == 403
    for text in ("*", "null", "news.example", "https://news.example/sport"):
        with pytest.raises(RatingsError, match="not an origin"):
            origin_of(text)


def test_a_page_from_another_origin_cannot_write(api):
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        reply = api.post("/api/events", json=EVENT, headers=headers)
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers
    assert api.read("pools") == []
    assert api.post("/api/events", json=EVENT, headers={"Origin": api.address}).is_success


def test_a_name_that_is_not_the_servers_can_neither_read_nor_write(log):
    with serving(log, hosts=frozenset(["ratings.example"])) as api:
        for host in ("other.example", "localhost.other.example:80", "127.0.0.1.other.example", "["):
            headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
            assert api.get("/api/pools", headers=headers).status_code == 403
            assert api.post("/api/events", json=EVENT, headers=headers).status_code == 403
        for host in ("localhost:8000", "[::1]:8000", "Ratings.Example"):
            assert api.get("/api/pools", headers={"Host": host}).is_success


def test_only_the_dashboards_own_files_are_served(api):
    assert api.get("/static/pages/table.js").is_success
    for path in ("%00", "a" * 400, "%2e%2e/app.py", "pages"):
        assert api.get(f"/static/{path}").status_code == 404

import stat

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.daemon.served import as_csv, drop, paused, until

PACKED = {"Content-Type": "application/msgpack"}
JSON = {"Content-Type": "application/json"}


def test_it_listens_on_loopback_and_only_the_owner_can_read_the_token(untouched):
    sockets = psutil.Process(untouched.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert stat.S_IMODE((untouched.home / "token").stat().st_mode) == 0o600
    assert (untouched.home / "token").read_text() not in untouched.log.read_text()


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer guess"}, {"Authorization": ""}])
def test_every_route_but_health_needs_the_token(untouched, headers):
    with untouched.client(headers) as stranger:
        assert stranger.get("/health").json() == {"status": "ok"}
        document = stranger.get("/openapi.json").json()
        paths = document["paths"]
        assert document["security"] == [{"token": []}]
        assert paths.pop("/health")["get"]["security"] == [{}]
        assert {"/query", "/recordings", "/streams", "/metrics"} <= paths.keys()
        for path, methods in (paths | {"/memory/call/graph": ["post"]}).items():
            for method in methods:
                assert stranger.request(method, path).status_code == 401, path


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://example.test"}, {"Origin": "null"}, {"Host": "example.test"}],
)
def test_a_page_of_another_origin_is_refused_even_with_the_token(untouched, headers):
    for method in ("GET", "OPTIONS"):
        answer = untouched.http.request(method, "/status", headers=headers)
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers
    own = untouched.http.get("/status", headers={"Origin": untouched.url})
    assert (own.status_code, own.headers["x-frame-options"]) == (200, "DENY")


@pytest.mark.parametrize(
    ("request_line", "body", "status"),
    [
        ("POST /query", b"{", 422),
        ("POST /query", b"\xff\xfe\x00", 400),
        ("POST /query", b"[]", 422),
        ("POST /query", b'{"cypher": 5}', 422),
        ("POST /query", b'{"cypher": "RETURN 1", "limit": 0}', 422),
        ("POST /query", b'{"cypher": "RETURN 1", "timeout_s": NaN}', 422),
        ("POST /query", b'{"cypher": "MATCH ("}', 400),
        ("POST /query", b'{"cypher": "RETURN \'\\ud800\'"}', 400),
        ("POST /query", b'{"cypher": "RETURN $x"}', 400),
        ("POST /query", b'{"cypher": "MATCH (n) DETACH DELETE n"}', 400),
        pytest.param("POST /query", b" " * (2 << 20), 413, id="2 MiB"),
        pytest.param("POST /query", b"[" * 100_000, 400, id="deep"),
        ("POST /labels", b'{"answers": {}}', 422),
        ("POST /labels", b'{"answers": {"nothing": "V"}}', 422),
        ("POST /labels", b'{"answers": {"\\ud800": "V"}}', 422),
        ("POST /streams", b"{}", 422),
        ("POST /streams", b'{"fs": 0}', 422),
        ("POST /streams", b'{"fs": 360, "leads": ["I", "i"]}', 422),
        ("POST /streams", b'{"fs": 360, "name": "a\\nb"}', 422),
        ("POST /streams/none/samples", b"[1]", 404),
        ("POST /recordings", b"{}", 422),
        ("POST /recordings/none/review", b"{}", 404),
        ("GET /recordings?limit=-1", None, 422),
        ("GET /jobs?state=lost", None, 422),
        ("GET /jobs/none", None, 404),
        ("DELETE /recordings/none", None, 404),
        ("PUT /query", None, 405),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(untouched, request_line, body, status):
    answer = untouched.http.request(*request_line.split(), content=body, headers=JSON)
    assert answer.status_code == status
    assert status == 413 or "\n" not in answer.json()["detail"]


def test_the_passage_of_commands_admits_only_known_calls_with_sound_arguments(untouched):
    for call, body, status in [
        ("commit", b"\xc1", 422),
        ("forget", b"\x90", 422),
        ("close", b"\x90", 404),
    ]:
        answer = untouched.http.post(f"/memory/call/{call}", content=body, headers=PACKED)
        assert answer.status_code == status


def test_a_bad_upload_is_refused_and_leaves_nothing(untouched, fresh, data):
    good = as_csv(fresh())
    for files, status, cause in [
        ({"big.csv": b"1\n" * 2_000_000}, 413, ""),
        ({"../out.csv": good}, 422, "plain file name"),
        ({"a.csv": good, "b.csv": good}, 422, "one recording"),
        ({"empty.csv": b""}, 422, "empty"),
        ({"scan.png": b"\x89PNG"}, 422, "scan.png: is an image"),
        ({"1.hea": (data / "ludb/1.hea").read_bytes()}, 422, "1.dat"),
    ]:
        answer = untouched.upload(files)
        assert (answer.status_code, cause in answer.text) == (status, True), answer.text
        assert str(untouched.home) not in answer.text
    broken = {"Content-Type": "multipart/form-data"}
    assert untouched.http.post("/recordings", content=b"--", headers=broken).status_code == 400


def test_an_upload_of_unstated_length_is_cut_off_at_the_limit(untouched):
    form = httpx.Request("POST", untouched.url, files={"files": ("big.csv", b"1\n" * 2_000_000)})
    headers = {"Content-Type": form.headers["Content-Type"]}
    answer = untouched.http.post("/recordings", content=iter([form.read()]), headers=headers)
    assert answer.status_code == 413


def test_an_upload_is_learned_reviewed_labelled_and_forgotten(daemon, fresh):
    job = daemon.learn("Ada Lovelace", fresh(), subject="ada")
    there = f"/recordings/{job['recording']}"
    assert (job["state"], daemon.get(there)["subject"]) == ("learned", "ada")
    assert daemon.get("/recordings", limit=1)[0]["id"] == job["recording"]
    beats = daemon.get(f"{there}/beats")
    assert 18 <= len(beats) <= 26
    assert daemon.get(f"{there}/beats", start=5, stop=9) == [
        beat for beat in beats if 5 <= beat["seconds"] < 9
    ]
    assert "Ada Lovelace" in daemon.get(f"{there}/narrative")["text"]
    surprises = {each["id"] for each in daemon.get(f"{there}/surprises")}
    assert surprises <= {each["id"] for each in daemon.get("/surprises")}

    question = daemon.post(f"{there}/review", budget=2)[0]
    daemon.post("/labels", answers={question["indicator"]: "Q"})
    daemon.post(f"{there}/labels", at=beats[0]["seconds"], name="F")
    labels = [beat["label"] for beat in daemon.get(f"{there}/beats")]
    assert labels[0] == "F"
    assert "Q" in labels

    assert daemon.http.delete(there).json()["removed"]["uploads"] == 1
    with paused(daemon.process.pid):
        files = [daemon.log, *(path for path in daemon.home.rglob("*") if path.is_file())]
        assert [path for path in files if b"Lovelace" in path.read_bytes()] == []


def test_the_page_shows_each_beat_as_the_memory_and_the_file_now_stand(daemon, watched, fresh):
    def shown(path, **parameters):
        return daemon.http.get(f"/views{path}", params=parameters).raise_for_status().text

    assert "ward" not in shown("/surprises")
    drop(watched / "ward.csv", as_csv(fresh()))
    there = f"/recordings/{daemon.job('ward', 'learned')['recording']}"
    assert "a new shape" in shown("/surprises")
    assert daemon.http.get(f"/views{there}/beat?at=nan").status_code == 422
    at = daemon.get(f"{there}/beats")[10]["seconds"]
    first = shown(f"{there}/beat", at=at)
    assert shown(f"{there}/beat", at=1) != first == shown(f"{there}/beat", at=at)
    daemon.post(f"{there}/labels", at=at, name="Peculiar")
    labelled = shown(f"{there}/beat", at=at)
    assert "Peculiar" in labelled
    (watched / "ward.csv").unlink()
    assert daemon.http.get(f"/views{there}/beat", params={"at": at}).text != labelled


def test_a_record_of_several_files_is_one_upload_and_counts_once(daemon, data):
    files = {name: (data / "ludb" / name).read_bytes() for name in ("2.hea", "2.dat")}
    answers = [daemon.upload(files, lead="ii") for _ in range(2)]
    assert [answer.status_code for answer in answers] == [202, 202]
    jobs = [daemon.done(answer.json()["id"]) for answer in answers]
    assert [job["state"] for job in jobs] == ["learned", "duplicate"]
    assert [lead["name"] for lead in daemon.get("/recordings/2")["leads"]] == ["ii"]


def test_a_long_answer_says_that_it_was_cut(untouched):
    answer = untouched.post("/query", cypher="UNWIND [1, 2, 3] AS n RETURN n", limit=2)
    assert answer == {"columns": ["n"], "rows": [[1], [2]], "truncated": True}


def test_metrics_and_logs_count_what_was_learned(daemon, fresh):
    job = daemon.learn("counted", fresh())
    families = text_string_to_metric_families(daemon.http.get("/metrics").text)
    values = {sample.name: sample.value for each in families for sample in each.samples}
    assert values["saccade_learned_seconds_total"] == pytest.approx(20)
    logged = until(lambda: [e["event"] for e in daemon.events() if e.get("job") == job["id"]])
    assert logged == ["learned"]

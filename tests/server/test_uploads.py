import base64
import hashlib
import os
import socket
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadycell.client import ApiError, RefusedError, uploads
from steadycell_server.admin.clean_up import clean_up
from steadycell_server.uploads.models import Upload
from steadycell_server.uploads.service import safe_path
from tests.server.bench import bearer
from tests.serving import wait_for

TUS = {"Tus-Resumable": "1.0.0"}
CHUNK = TUS | {"Content-Type": "application/offset+octet-stream"}


def announce(user, length, name="counts.csv"):
    metadata = f"filetype dGV4dA==,filename {base64.b64encode(name.encode()).decode()}"
    headers = TUS | {"Upload-Length": str(length), "Upload-Metadata": metadata}
    return user.http.post("/uploads", headers=headers)


def append(user, upload, offset, content):
    headers = CHUNK | {"Upload-Offset": str(offset)}
    return user.http.patch(f"/uploads/{upload}", headers=headers, content=content)


def offset_of(user, upload):
    return int(user.http.head(f"/uploads/{upload}", headers=TUS).headers["Upload-Offset"])


def start_request(bench, line, headers):
    """A request whose body the test sends by hand, or never."""
    connection = socket.create_connection(("127.0.0.1", bench.settings.port), timeout=20)
    fields = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "here", **headers}.items())
    connection.sendall(f"{line} HTTP/1.1\r\n{fields}\r\n".encode())
    return connection


def test_an_upload_that_is_cut_carries_on_where_it_stopped(bench, files):
    ada, content = bench.user("ada"), files.bulk.read_bytes()
    assert bench.http().options("/uploads").headers["Tus-Extension"] == "creation,termination"
    made = announce(ada, len(content))
    upload = made.json()["id"]
    assert made.headers["Location"] == f"/api/v1/uploads/{upload}"
    assert made.headers["Tus-Resumable"] == "1.0.0"

    headers = CHUNK | bearer(ada.token) | {"Upload-Offset": 0}
    headers["Content-Length"] = len(content)
    with start_request(bench, f"PATCH /api/v1/uploads/{upload}", headers) as connection:
        connection.sendall(content[:1000])
        wait_for(lambda: offset_of(ada, upload) == 1000, seconds=20)
        assert append(ada, upload, 1000, b"x").status_code == 423
    wait_for(lambda: append(ada, upload, 1000, b"").status_code == 204)

    with pytest.raises(ApiError, match="has not finished"):
        ada.client.create_dataset("bulk", [upload])
    assert append(ada, upload, 999, content[999:]).status_code == 409
    assert append(ada, upload, 1000, content).status_code == 413
    assert append(ada, upload, 1000, content[1000:]).headers["Upload-Offset"] == str(len(content))
    read = ada.client.wait_until_read(ada.client.create_dataset("bulk", [upload])["id"])
    assert read["files"][0]["sha256"] == hashlib.sha256(content).hexdigest()
    assert ada.http.head(f"/uploads/{upload}").status_code == 404


def test_requests_outside_the_protocol_are_refused(bench):
    ada = bench.user("ada")
    upload = announce(ada, 10).json()["id"]
    address = f"/uploads/{upload}"
    assert ada.http.head(address, headers={"Tus-Resumable": "0.2.2"}).status_code == 412
    assert ada.http.patch(address, headers={"Upload-Offset": "0"}, content=b"x").status_code == 415
    headers = {"Upload-Length": "1", "Upload-Metadata": "filename not-base64!"}
    assert ada.http.post("/uploads", headers=headers).status_code == 400
    assert announce(ada, -1).status_code == 422
    assert offset_of(ada, upload) == 0


def test_the_client_reports_progress_and_cancels(bench, files, monkeypatch):
    ada, seen = bench.user("ada"), []
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 2000)

    def give_up(sent, total):
        seen.append((sent, total))
        if len(seen) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ada.client.upload("bulk", files.bulk, progress=give_up)
    assert seen == [(sent, files.bulk.stat().st_size) for sent in (2000, 4000)]
    assert (bench.stored_files(), ada.client.me()["used_bytes"]) == ([], 0)


@pytest.mark.parametrize(
    ("signed_in", "size", "status"), [(False, 10**6, 401), (True, 10**12, 413), (True, 10**8, 413)]
)
def test_a_form_is_refused_before_its_body_is_read(bench, signed_in, size, status):
    bench.settings.quota = 10**7
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": size}
    if signed_in:
        headers["Authorization"] = f"Bearer {bench.user('ada').token}"
    with start_request(bench, "POST /api/v1/datasets", headers) as connection:
        assert connection.recv(12).endswith(b"%d" % status)


def test_a_form_of_unstated_length_is_taken_up_to_the_quota(bench):
    ada, bench.settings.quota = bench.user("ada"), 10**5

    def post(size):
        form = ada.http.build_request(
            "POST", "/datasets", data={"kind": "bulk"}, files={"file": ("a.csv", b"1" * size)}
        )
        headers = {"Content-Type": form.headers["Content-Type"]}
        return ada.http.post("/datasets", headers=headers, content=iter([form.read()]))

    assert post(1000).json()["bytes"] == 1000
    assert "This request is too large" in post(2 * 10**6).json()["message"]


def test_quotas_count_uploads_data_sets_and_results(bench, lab):
    admin = bench.user("admin", admin=True)
    used = lab.client.me()["used_bytes"]
    job = lab.run()
    assert lab.client.me()["used_bytes"] > used
    used = lab.client.me()["used_bytes"]
    admin.client.change_user(lab.id, quota_bytes=used + 1000)
    assert announce(lab, 600).status_code == 201
    assert "of storage are in use, and this needs 600 B" in announce(lab, 600).json()["message"]

    admin.client.change_user(lab.id, quota_bytes=used)
    with pytest.raises(ApiError, match="Delete data sets or results"):
        lab.ask()
    assert lab.http.get(f"/jobs/{job}/tables/de.csv").status_code == 200
    lab.client.delete_job(job)
    assert lab.ask()
    assert admin.client.change_user(lab.id, quota_bytes=None)["quota_bytes"] == 100 * 10**9


def test_a_nearly_full_disk_stops_new_files_and_keeps_the_old(bench, lab):
    done, waiting = lab.run(), lab.ask(seed=1)
    bench.settings.min_free_disk = 10**18
    assert announce(lab, 10).status_code == 507
    with pytest.raises(RefusedError, match="disk is full"):
        lab.client.wait(waiting)
    assert len(lab.client.result(done).tables["de"]) > 100


def test_files_that_would_overwrite_each_other_are_refused(bench):
    ada = bench.user("ada")
    for names in (["quant.sf", "Quant.sf"], ["a", "a/b.csv"]):
        sent = [("file", (name, b"1")) for name in names]
        answer = ada.http.post("/datasets", data={"kind": "bulk"}, files=sent)
        assert "Two files are named" in answer.json()["message"]
    assert "No file was sent" in ada.http.post("/datasets", data={"kind": "bulk"}).json()["message"]
    assert bench.stored_files() == []


def test_abandoned_uploads_are_cleared_and_active_ones_kept(bench):
    ada, long_ago = bench.user("ada"), time.time() - 2 * 86_400
    abandoned, slow = (announce(ada, 10).json()["id"] for _ in range(2))
    with bench.site.db.write() as db:
        db.query(Upload).update({"created_at": long_ago})
    os.utime(bench.storage.upload(abandoned), (long_ago, long_ago))
    clean_up(bench.site)
    assert bench.stored_files() == [Path("uploads", slow)]
    assert ada.client.me()["used_bytes"] == 10


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "C:", " ", "\0", "é" * 150, "a.csv"])))
def test_any_file_name_stays_inside_its_folder(parts):
    path = Path(safe_path("".join(parts)))
    assert not path.is_absolute()
    assert path.parts
    assert all(part.strip(". ") and len(part.encode()) < 255 for part in path.parts)

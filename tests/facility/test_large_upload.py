"""2 GB through nginx, cut once at the proxy and once at the server."""

import hashlib
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from steadycell.client import Client, RefusedError
from steadycell.client.uploads import CHUNK_BYTES
from tests.facility.services import free_ports, nginx
from tests.facility.sites import SITES

SIZE = 2**31 + 12_345


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file that is mostly holes, in which a stretch that is lost, repeated or moved shows."""
    path, marks = tmp_path_factory.mktemp("large") / "large.bin", random.Random(0)
    with path.open("wb") as file:
        for offset in range(0, SIZE, 5_000_000):
            file.seek(offset)
            file.write(marks.randbytes(16))
        file.truncate(SIZE)
    with path.open("rb") as file:
        yield path, hashlib.file_digest(file, "sha256").hexdigest()
    path.unlink()


def megabytes(process, measure):
    return int(Path(f"/proc/{process.pid}/status").read_text().split(measure)[1].split()[0]) / 1024


def wait_for_mid_chunk(site, sending, past):
    while not sending.done():
        sizes = [path.stat().st_size for path in site.data_dir.glob(f"uploads/{'?' * 24}")]
        if sizes and sizes[0] > past and 0 < sizes[0] % CHUNK_BYTES < CHUNK_BYTES / 2:
            return
        time.sleep(0.005)
    pytest.fail(f"The upload ended before the cut: {sending.exception()}")


@pytest.mark.parametrize("kind", SITES)
def test_it_arrives_whole_in_flat_memory(kind, large, tmp_path):
    (path, checksum), (port,), offsets = large, free_ports(1), []
    public_url = f"http://127.0.0.1:{port}/steadycell"
    with (
        ThreadPoolExecutor() as threads,
        SITES[kind](tmp_path, public_url=public_url) as site,
        nginx(tmp_path / "nginx", port, site.port) as proxy,
        Client(public_url, site.admin.token) as client,
    ):
        at_rest = megabytes(site.web, "VmRSS:")
        sending = threads.submit(
            client.upload, "cells", path, progress=lambda sent, _: offsets.append(sent)
        )
        wait_for_mid_chunk(site, sending, SIZE * 0.3)
        proxy.kill()
        proxy.start()
        wait_for_mid_chunk(site, sending, SIZE * 0.8)
        peak = megabytes(site.web, "VmHWM:")
        site.kill_web()
        site.revive()
        # It holds no counts, but its checksum is recorded before it is read.
        assert isinstance(sending.exception(400), RefusedError)
        (dataset,) = client.datasets()
        peak = max(peak, megabytes(site.web, "VmHWM:"))
        client.delete_dataset(dataset["id"])

    assert dataset["files"] == [{"name": "large.bin", "bytes": SIZE, "sha256": checksum}]
    assert offsets == sorted(offsets)
    assert peak - at_rest < 100

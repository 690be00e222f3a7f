"""The examples that are programs of their own."""

import zlib

import numpy as np
from conftest import BUILD, run


def test_the_path_tracer_draws_the_hosts_picture(tmp_path, device):
    def picture(where):
        path = tmp_path / f"{where} picture.png"
        assert (
            where in run(BUILD / "bin" / "path_tracer", path, "64", "2", FERRY_DEVICE=where, FERRY_ZERO_COPY=0).stdout
        )
        rows = zlib.decompressobj().decompress(path.read_bytes().partition(b"IDAT")[2])
        return np.frombuffer(rows, np.uint8).astype(int)

    ours, hosts = picture(device), picture("host")
    assert ours.size == 36 * (1 + 3 * 64)
    assert hosts.std() > 20
    # A device's sines round otherwise, which sends a few paths another way.
    assert np.mean(abs(ours - hosts) > 1) < 0.02

"""Fetching and caching encoders, against a server on loopback."""

import hashlib
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from newsift_shared.errors import NewsiftError
from newsift_shared.ml.encoders.checkpoints import ATTEMPTS, CHECKPOINTS, SMALL, WEIGHTS, download
from newsift_shared.ml.encoders.store import prepared_checkpoint
from newsift_shared.settings import Settings
from tests.support import newsift

BODY = bytes(range(256)) * 40
DIGEST = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def flaky():
    """A server that hangs up after each 2,000 bytes. Gives its URL and where each request began."""
    starts = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            starts.append(start := int(self.headers["Range"].strip("bytes=-")))
            self.send_response(206)
            self.send_header("Content-Length", str(len(BODY) - start))
            self.end_headers()
            self.wfile.write(BODY[start : start + 2_000])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/weights", starts
        server.shutdown()


def test_a_broken_download_goes_on_where_it_stopped(flaky, tmp_path):
    url, starts = flaky
    with pytest.raises(Exception, match="closed connection"):
        download(url, tmp_path / "file", DIGEST)
    assert len(starts) == ATTEMPTS
    assert download(url, tmp_path / "file", DIGEST).read_bytes() == BODY
    assert starts == list(range(0, len(BODY), 2_000))


def test_a_damaged_download_is_refused_and_forgotten(flaky, tmp_path):
    (tmp_path / "file.part").write_bytes(b"x" * 10_000)
    with pytest.raises(NewsiftError, match="damaged"):
        download(flaky[0], tmp_path / "file", DIGEST)
    assert list(tmp_path.iterdir()) == []


def test_every_checkpoint_is_pinned_to_a_commit():
    assert {len(bytes.fromhex(each.revision)) for each in CHECKPOINTS.values()} == {20}


def test_a_folder_of_encoders_is_not_answered_from_the_cache(tmp_path):
    prepared_checkpoint(SMALL, Settings())
    (folder := tmp_path / SMALL.name).mkdir(parents=True)
    (folder / WEIGHTS).write_bytes(b"not a model")
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/encoders").mkdir()
    cached = prepared_checkpoint(SMALL, Settings())
    (tmp_path / "cache/encoders" / cached.name).symlink_to(cached)
    with pytest.raises(NewsiftError, match="no whole copy"):
        prepared_checkpoint(SMALL, Settings(encoders=tmp_path, cache_dir=tmp_path / "cache"))


def test_download_names_the_cache():
    assert Settings().cache_dir.name in newsift("download").stderr


def test_an_encoder_leaves_no_telemetry_behind(tmp_path):
    script = (
        "from newsift_classifier.features.opening import ENCODER\n"
        "from newsift_shared.ml.encoders import load_encoder\n"
        "from newsift_shared.settings import Settings\n"
        "load_encoder(ENCODER, Settings()).states([0, 9, 2])"
    )
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT", "XDG"))
    }
    kept |= {"HOME": str(tmp_path), "NEWSIFT_CACHE_DIR": str(Settings().cache_dir)}
    kept.pop("CI", None)
    subprocess.run([sys.executable, "-c", script], env=kept, check=True)
    assert list(tmp_path.iterdir()) == []

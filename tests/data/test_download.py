import functools
import hashlib
import http.server
import io
import tarfile
import threading

import pytest

from tests.support.commands import ROOT

DOWNLOAD_SCRIPT = ROOT / "local/speechocean762/download.py"


@pytest.fixture
def publish_archive(tmp_path):
    """A function that serves a one-member archive on the loopback interface, and returns its download options."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def write_archive(member_name):
            member = tarfile.TarInfo(member_name)
            member.size = 5
            with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as archive:
                archive.addfile(member, io.BytesIO(b"hello"))
            checksum = hashlib.sha256((tmp_path / "corpus.tar.gz").read_bytes()).hexdigest()
            return ["--url", f"http://127.0.0.1:{server.server_port}/corpus.tar.gz", "--sha256", checksum]

        yield write_archive
        server.shutdown()


def test_download_is_unpacked_and_cached(run_command, publish_archive, tmp_path):
    options = publish_archive("speechocean762/README")
    assert "100%" in run_command("run", DOWNLOAD_SCRIPT, *options, tmp_path / "out")
    assert (tmp_path / "out/speechocean762/README").read_text() == "hello"
    (tmp_path / "corpus.tar.gz").unlink()
    assert "up to date" in run_command("run", DOWNLOAD_SCRIPT, *options, tmp_path / "out")


def test_checksum_mismatch_leaves_no_output(run_command, publish_archive, tmp_path):
    assert "does not match" in run_command(
        "run", DOWNLOAD_SCRIPT, *publish_archive("x")[:2], tmp_path / "out", status=1
    )
    assert not (tmp_path / "out").exists()


def test_member_outside_the_output_directory_is_rejected(run_command, publish_archive, tmp_path):
    assert "outside" in run_command(
        "run", DOWNLOAD_SCRIPT, *publish_archive("../../escaped"), tmp_path / "out", status=1
    )
    assert not list(tmp_path.rglob("escaped"))

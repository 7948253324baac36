import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.errors import InputError
from local.wsjcam0_pfstar.beep import download_beep, read_beep


def test_read_beep_accepts_beep_and_cmudict_formats(tmp_path):
    path = tmp_path / "beep"
    path.write_bytes(
        b"\xef\xbb\xbf# comment\r\n<sil> sil\r\nCAF\\'E\t\tk ae f ey\r\nA  ax\r\nA\tey\r\n\r\n"
        b"D\xc9J\xc0 d ey\r\nBARE\r\n"
        b"(LEFT-PAREN l eh f t\r\n;;; comment\r\nread(2) R EH1 D # past\r\nread R EH0 D"
    )
    lexicon, error_messages = read_beep(path)
    assert lexicon == {"CAFÉ": {"K AE F EY"}, "A": {"AX", "EY"}, "(LEFT-PAREN": {"L EH F T"}, "READ": {"R EH D"}}
    assert [message.split(": ")[0] for message in error_messages] == [f"{path}:7", f"{path}:8"]


PRONUNCIATIONS = {"A": "ax", "BEE": "b iy", "CAT": "k ae t", "DOG": "d oh g", "EAR": "ia", "OH": "ow", "SEA": "s iy"}


@pytest.mark.parametrize("title", ["Word\tPronunciation", "British English lexicon", "Exported 2024"])
def test_title_line_is_reported_and_skipped(tmp_path, title):
    (tmp_path / "beep").write_text("\n".join([title, *map("\t".join, PRONUNCIATIONS.items())]))
    lexicon, (message,) = read_beep(tmp_path / "beep")
    assert lexicon == {word: {phones.upper()} for word, phones in PRONUNCIATIONS.items()}
    assert message.startswith(f"{tmp_path / 'beep'}:1: ")


@pytest.mark.parametrize(
    "line_format", ["{1}\t{0}", "{1} {0}", "{0}\t{1}\tn", "{0} {1} 12", "7\t{0}\t{1}", "{0},{1}", "{0} 1.0 {1}"]
)
def test_swapped_or_extra_columns_are_rejected(tmp_path, line_format):
    (tmp_path / "beep").write_text("\n".join(line_format.format(*entry) for entry in PRONUNCIATIONS.items()))
    with pytest.raises(InputError, match=r"lines cannot be used.*beep:\d: "):
        read_beep(tmp_path / "beep")


def test_tar_archive_is_rejected_as_a_lexicon(tmp_path):
    with tarfile.open(tmp_path / "beep.tar.gz", "w:gz") as tar:
        tar.add(__file__)
    with pytest.raises(InputError, match="unpacked"):
        read_beep(tmp_path / "beep.tar.gz")


@given(
    st.dictionaries(st.text("AB'.-_É", min_size=1), st.sampled_from(["AX", "K AE T"]), min_size=1),
    st.sampled_from([" ", "\t", " \t "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_read_beep_ignores_whitespace(tmp_path_factory, entries, separator, line_ending):
    path = tmp_path_factory.getbasetemp() / "beep"
    path.write_bytes(line_ending.join(word + separator + phones.lower() for word, phones in entries.items()).encode())
    assert read_beep(path) == ({word: {phones} for word, phones in entries.items()}, [])


@pytest.fixture
def server_url(tmp_path, monkeypatch):
    """The URL of a loopback server that serves tmp_path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_download_extracts_only_the_lexicon_and_is_cached(tmp_path, server_url):
    (tmp_path / "words").write_text("A ax\n")
    with tarfile.open(tmp_path / "beep.tar.gz", "w:gz") as tar:
        tar.add(tmp_path / "words", "../escaped")
        tar.add(tmp_path / "words", "beep/beep-1.0")
    path = download_beep(f"{server_url}/beep.tar.gz", tmp_path / "work")
    assert path.read_text() == "A ax\n" and list(path.parent.iterdir()) == [path]
    assert not (tmp_path / "escaped").exists()
    assert download_beep(f"{server_url}/missing", tmp_path / "work") == path


@pytest.mark.parametrize("name", ["missing", "page.html"])
def test_failed_download_leaves_no_files(tmp_path, server_url, name):
    (tmp_path / "page.html").write_text("<html>moved</html>")
    with pytest.raises(InputError, match="--lexicon"):
        download_beep(f"{server_url}/{name}", tmp_path / "work")
    assert not list((tmp_path / "work").iterdir())

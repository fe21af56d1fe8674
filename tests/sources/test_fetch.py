import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tests.sources.server import BODY, answer, serving, sha256

from emotrace.common.errors import EmotraceError
from emotrace.params import RemoteFile
from emotrace.sources import mirror
from emotrace.sources.fetch import fetch_folder


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The real project, while the current folder is a queued experiment's copy."""
    for name in ("project", "copy"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "copy")
    return tmp_path / "project"


def fetch(url, workspace, content=BODY, output="out"):
    files = {"file": RemoteFile(url=url, sha256=sha256(content))}
    fetch_folder(files, Path(output), workspace, workspace / "store")
    return Path(output, "file").read_bytes()


def put(path, content=BODY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_parallel_runs_download_once(workspace):
    with serving(answer()) as server, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda name: fetch(server.url, workspace, output=name), "abcd"))
    assert results == [BODY] * 4
    assert len(server.seen) == 1


def test_damaged_stored_download_is_fetched_again(workspace):
    put(workspace / "store" / sha256(BODY), b"rot")
    with serving(answer()) as server:
        assert fetch(server.url, workspace) == BODY


def test_final_message_says_how_to_supply_the_file(workspace):
    with serving(answer(b"", 404)) as server, pytest.raises(EmotraceError) as error:
        fetch(server.url, workspace)
    for part in (server.url, "404", sha256(BODY), "EMOTRACE_MIRROR"):
        assert part in str(error.value)
    assert not os.listdir()  # noqa: PTH208


def test_no_files_leave_a_placeholder(workspace):
    fetch_folder({}, Path("out"), workspace, workspace / "store")
    assert [path.name for path in Path("out").iterdir()] == ["placeholder"]


@pytest.mark.parametrize("holder", ["project", "copy"])
def test_local_path_from_a_queued_copy(workspace, holder):
    put(workspace.parent / holder / "inputs/a b.csv")
    assert fetch("inputs/a b.csv", workspace) == BODY


def test_local_mismatch_gives_the_actual_checksum(workspace):
    put(workspace / "a.csv", b"edited")
    with pytest.raises(EmotraceError, match=f"a.csv has SHA-256 {sha256(b'edited')}"):
        fetch("a.csv", workspace)


@pytest.mark.parametrize("url", ["absent.csv", ".", "~no-such-user/a", "a" * 300, "a\0b"], ids=len)
def test_missing_local_file(workspace, url):
    with pytest.raises(EmotraceError, match="neither a file here"):
        fetch(url, workspace)


def test_relative_mirror_is_searched_by_content(workspace, monkeypatch):
    monkeypatch.setenv("EMOTRACE_MIRROR", "offline")
    put(workspace / "offline/data.bin", b"same name, other bytes")
    (workspace / "offline/linked").symlink_to(put(workspace / "disk/deep/renamed").parent.parent)
    (workspace / "offline/loop").symlink_to(".")
    (workspace / "offline/broken").symlink_to("nowhere")
    (workspace / "offline/self").symlink_to("self")
    os.mkfifo(workspace / "offline/pipe")
    with serving(answer()) as server:
        assert fetch(server.url, workspace) == BODY
        assert fetch("absent.csv", workspace) == BODY
    assert server.seen == []


def test_mirror_without_the_file_falls_back_to_the_url(workspace, monkeypatch):
    monkeypatch.setenv("EMOTRACE_MIRROR", str(put(workspace / "offline/a", b"other").parent))
    with serving(answer()) as server:
        assert fetch(server.url, workspace) == BODY


def test_missing_mirror_is_an_error(workspace, monkeypatch):
    monkeypatch.setenv("EMOTRACE_MIRROR", "typo")
    with serving(answer()) as server, pytest.raises(EmotraceError, match="typo is not a folder"):
        fetch(server.url, workspace)


def test_mirror_reads_an_unwanted_file_once_until_it_changes(tmp_path, monkeypatch):
    read = []
    hash_file = mirror.sha256_of
    monkeypatch.setattr(mirror, "sha256_of", lambda path: read.append(path.name) or hash_file(path))
    for name in "abc":
        put(tmp_path / "m" / name, name.encode())

    def find(content, name=""):
        read.clear()
        found = mirror.find_in_mirror(tmp_path / "m", sha256(content), name, tmp_path / "index")
        return found and found.name, "".join(read)

    assert find(b"c", "c") == ("c", "c")
    assert find(b"new") == (None, "ab")
    assert find(b"new") == (None, "")
    assert find(b"b") == ("b", "b")
    put(tmp_path / "m/a", b"new")
    assert find(b"new") == ("a", "a")


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The bytes of a wheel in a folder that is pip's only source."""
    path = put(tmp_path / "links/toy-1.0-py3-none-any.whl", b"")
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(
            "toy-1.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\nRequires-Dist: absent\n",
        )
        file.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    return path.read_bytes()


def test_pip_fetches_the_wheel_alone(workspace, wheel):
    assert fetch("pip:toy==1.0", workspace, wheel) == wheel


def test_pip_wheel_with_another_checksum(workspace, wheel):
    with pytest.raises(EmotraceError, match=sha256(wheel)):
        fetch("pip:toy==1.0", workspace)
    assert not (workspace / "store" / sha256(BODY)).exists()


def test_pip_passes_over_a_source_archive(workspace, wheel):
    put(workspace.parent / "links/toy-2.0.tar.gz")
    with pytest.raises(EmotraceError, match="No matching distribution"):
        fetch("pip:toy==2.0", workspace)


@pytest.mark.parametrize("text", ["", "--pre", "-rlist.txt", "toy --pre", "./toy", "toy @ ./toy"])
def test_pip_takes_only_a_requirement(workspace, wheel, text):
    with pytest.raises(EmotraceError, match="a name and a version"):
        fetch(f"pip:{text}", workspace)

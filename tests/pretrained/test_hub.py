"""The real hub client against a small hub on loopback."""

import hashlib
import json
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api
from tests.sources.server import Handler, answer, serving

from emotrace.common.errors import EmotraceError
from emotrace.pretrained import fetch

NAME = "owner/model"
MAIN, OLD_MAIN = "a" * 40, "b" * 40
DATE = "2024-01-01T00:00:00.000Z"
PICKLED = {"config.json": b"{}", "pytorch_model.bin": b"pickle"}


def routes(main_files, pull_requests):
    """A body for each path. A pull request is (author, parent commit, its safetensors)."""
    api, trees, discussions = f"/api/models/{NAME}", {MAIN: main_files}, []
    pages = {f"{api}/revision/main": {"id": NAME, "sha": MAIN}}
    for number, (author, parent, weights) in enumerate(pull_requests, 1):
        head = str(number) * 40
        trees[head] = main_files | {fetch.WEIGHTS: weights}
        pages[f"{api}/commits/refs/pr/{number}"] = [
            {"id": commit, "authors": [], "date": DATE, "title": "", "message": ""}
            for commit in (head, parent)
        ]
        discussions.append(
            {
                "title": "Adding `safetensors` variant of this model",
                "num": number,
                "author": {"name": author},
                "createdAt": DATE,
                "status": "open",
                "repo": {"name": NAME, "type": "model"},
                "isPullRequest": True,
            }
        )
    pages[f"{api}/discussions"] = {
        "count": len(discussions),
        "start": 0,
        "discussions": discussions,
    }
    files = {}
    for commit, tree in trees.items():
        pages[f"{api}/revision/{commit}"] = {"id": NAME, "sha": commit}
        pages[f"{api}/tree/{commit}"] = [
            {"type": "file", "path": name, "size": len(body), "oid": blob_id(body)}
            for name, body in tree.items()
        ]
        files |= {f"/{NAME}/resolve/{commit}/{name}": body for name, body in tree.items()}
    return {path: json.dumps(page).encode() for path, page in pages.items()} | files


def blob_id(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    @contextmanager
    def serve(main_files, *pull_requests, dropped=None):
        bodies, asked = routes(main_files, pull_requests), []

        def step(handler):
            path = unquote(urlsplit(handler.path).path)
            asked.append(path)
            if dropped and dropped in path:
                return
            body = bodies[path]
            headers = {"ETag": blob_id(body), "X-Repo-Commit": path.split("/")[4]}
            answer(body, headers=headers, cut=0 if handler.command == "HEAD" else None)(handler)

        with serving(step) as server:
            endpoint = f"http://127.0.0.1:{server.server_port}"
            template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
            monkeypatch.setattr(constants, "ENDPOINT", endpoint)
            monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
            monkeypatch.setattr(hf_api.api, "endpoint", endpoint)
            yield asked

    monkeypatch.setattr(Handler, "do_HEAD", Handler.do_GET, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return serve


def test_safetensors_on_the_main_branch_come_first(hub):
    with hub(PICKLED | {fetch.WEIGHTS: b"main"}, (fetch.CONVERSION_BOT, MAIN, b"bot")):
        assert (fetch.download(NAME) / fetch.WEIGHTS).read_bytes() == b"main"


def test_only_the_bots_conversion_of_the_current_weights_is_taken(hub):
    with hub(
        PICKLED,
        ("stranger", MAIN, b"stranger's"),
        (fetch.CONVERSION_BOT, OLD_MAIN, b"outdated"),
        (fetch.CONVERSION_BOT, MAIN, b"converted"),
    ) as asked:
        folder = fetch.download(NAME)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        "config.json": b"{}",
        fetch.WEIGHTS: b"converted",
    }
    assert not any(path.endswith(".bin") for path in asked)


def test_a_model_with_only_a_pickle_is_refused(hub):
    with (
        hub(PICKLED, ("stranger", MAIN, b"stranger's")),
        pytest.raises(EmotraceError, match="pickled weights are never read"),
    ):
        fetch.download(NAME)


def test_a_dropped_connection_is_one_clear_error(hub):
    with (
        hub(PICKLED, dropped="discussions"),
        pytest.raises(EmotraceError, match=f"cannot fetch {NAME} .*disconnected"),
    ):
        fetch.download(NAME)

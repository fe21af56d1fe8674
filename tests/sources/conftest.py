from types import SimpleNamespace

import pytest

from emotrace.sources import web


@pytest.fixture(autouse=True)
def _no_mirror_or_proxy(monkeypatch):
    monkeypatch.delenv("EMOTRACE_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that downloads would have slept."""
    slept = []
    monkeypatch.setattr(web, "time", SimpleNamespace(sleep=slept.append))
    return slept

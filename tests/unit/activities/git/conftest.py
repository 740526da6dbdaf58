import os

import pytest

from tests.support.repositories import KINDS, build


@pytest.fixture(autouse=True)
def _no_machine_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture(params=KINDS)
def any_user(request, tmp_path):
    return build(request.param, tmp_path)


@pytest.fixture
def user(tmp_path):
    return build("plain", tmp_path)


@pytest.fixture
def root(user):
    return user.root

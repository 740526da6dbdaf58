"""The variables through which package managers log in to a private index."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# Logins that only publish, such as TWINE_PASSWORD and CARGO_REGISTRY_TOKEN, are not among them.
_READ_BY_NAME = re.compile(
    r"PIP_(EXTRA_)?INDEX_URL|PIP_FIND_LINKS|PIPENV_PYPI_MIRROR|PDM_PYPI_\w+|POETRY_HTTP_BASIC_(?!PYPI_)\w+"
    r"|UV_(DEFAULT_INDEX|INDEX(_\w+)?|EXTRA_INDEX_URL|FIND_LINKS)|(P?NPM|BUN)_CONFIG_.+|YARN_(NPM_\w+|REGISTRY)"
    r"|COREPACK_NPM_\w+|GOPROXY|CARGO_REGISTRIES_\w+|BUNDLE_\w+__\w+|COMPOSER_AUTH|(HTTPS?|ALL)_PROXY",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\$\{?(?:env\.)?([A-Za-z_]\w*)")
_USERS_FILES = (".npmrc", ".yarnrc.yml", ".bunfig.toml", ".m2/settings.xml")


def index_logins(shell: Mapping[str, str]) -> set[str]:
    """A project's files are not read, since a repository never widens what agents get."""
    home = Path(shell.get("HOME", "/"))
    named = (Path(value) for name, value in shell.items() if name.upper() == "NPM_CONFIG_USERCONFIG")
    texts = []
    for file in (*named, *(home / name for name in _USERS_FILES)):
        with suppress(OSError):
            texts.append(file.read_text(errors="replace"))
    return {*filter(_READ_BY_NAME.fullmatch, shell), *_REFERENCE.findall("\n".join(texts))}

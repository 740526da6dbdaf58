"""Asks the user's package managers where they fetch from.

They are asked inside a sandbox that hides the project: its settings must not count, and its virtualenv may be on PATH.
"""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from teamrun.host.sandbox.launch import Sandbox

ANSWER_SECONDS = 60
Kind = Literal["python", "npm", "cargo", "other"]
_URL = re.compile(r"""https?://[^\s'"<>(),|\\]+""")
_PIP_SETTING = re.compile(r"^\S+\.(?:index-url|extra-index-url|find-links)=.*", re.MULTILINE)
_PIP_DEFAULT = re.compile(r"--index-url <url>[^(]*\(default\s+(\S+)\)")
_MAVEN_REPOSITORY = re.compile(r"Cannot access \S+ \((\S+)\) in offline mode")
_CARGO_INDEX = re.compile(r"""^\s*(?:index|registry)\s*=\s*["'](.*)|^CARGO_REGISTRIES_\w+_INDEX=(.*)""", re.MULTILINE)
# Cargo cannot print its default index, but the sandbox tells which host it then refused.
_QUESTIONS = r"""
cd "$TMPDIR" && mkdir answers || exit
ask() { name=$1; shift; "$@" > "answers/$name" 2>&1 < /dev/null & }
pip=$(command -v pip3 || command -v pip) && pip() { "$pip" "$@"; } || pip() { python3 -m pip "$@"; }
cargo_settings() { cat "${CARGO_HOME:-$HOME/.cargo}"/config*; env | grep '^CARGO_REGISTRIES_.*_INDEX='; }
yarn_registry() { yarn config get npmRegistryServer; yarn config get registry; }
ask pip-settings pip config list
ask pip-default env COLUMNS=1000 sh -c '"${0:-python3}" "$@"' "$pip" $([ "$pip" ] || echo -m pip) install --help
ask uv uv pip compile - --emit-index-url --emit-find-links --offline --no-header --no-cache --quiet -o answers/uv-out
ask npm npm config list --json
ask pnpm pnpm config list --json
ask yarn yarn_registry
ask cargo cargo_settings
ask cargo-default env CARGO_HOME="$TMPDIR/cargo" CARGO_NET_RETRY=0 cargo info cargo
ask go go env GOPROXY
ask go-sums go env GOSUMDB
ask gem gem sources
[ "$1" ] && ask maven mvn --offline --batch-mode -Dmaven.repo.local="$TMPDIR/maven" none:none:0:none
wait
cd answers && for name in *; do printf '\0%s\0' "$name"; cat "$name"; done
"""


@dataclass(frozen=True)
class Index:
    kind: Kind
    url: str
    """It may hold a login."""
    scope: str = ""


def _npm_indexes(answer: str) -> Iterator[Index]:
    with suppress(ValueError):
        settings, _ = json.JSONDecoder().raw_decode(answer, answer.index("{"))
        for key, value in settings.items():
            if (key == "registry" or key.endswith(":registry")) and isinstance(value, str) and _URL.match(value):
                yield Index("npm", value, key.rpartition(":")[0])


def _indexes(answers: Mapping[str, str]) -> Iterator[Index]:
    def found(pattern: re.Pattern[str], name: str) -> str:
        return " ".join(map("".join, pattern.findall(answers.get(name, ""))))

    texts: dict[Kind, list[str]] = {
        "python": [
            found(_PIP_SETTING, "pip-settings").replace("\\n", " "),
            found(_PIP_DEFAULT, "pip-default"),
            answers.get("uv-out", ""),
        ],
        "npm": [line for line in answers.get("yarn", "").splitlines() if _URL.match(line)],
        "cargo": [found(_CARGO_INDEX, "cargo")],
        "other": [
            *(line for name in ("go", "gem") for line in answers.get(name, "").splitlines() if _URL.match(line)),
            *(f"https://{name}" for name in re.findall(r"\A[\w-]+(?:\.[\w-]+)+", answers.get("go-sums", ""))),
            found(_MAVEN_REPOSITORY, "maven"),
        ],
    }
    yield from (Index(kind, url) for kind, each in texts.items() for url in _URL.findall(" ".join(each)))
    yield from (index for name in ("npm", "pnpm") for index in _npm_indexes(answers.get(name, "")))


def ask(sandbox: Sandbox, shell: Mapping[str, str], *, maven: bool) -> list[Index] | None:
    """None if they could not be asked. Maven takes seconds to start, so it is asked only if `maven` is set."""
    quiet = {"npm_config_update_notifier": "false", "COREPACK_ENABLE_NETWORK": "0", "RUSTUP_AUTO_INSTALL": "0"}
    argv, env = sandbox.command(["/bin/sh", "-c", _QUESTIONS, "sh", "yes" * maven], {**shell, **quiet})
    try:
        done = subprocess.run(
            argv, env=env, cwd="/", input=b"", capture_output=True, timeout=ANSWER_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        return None
    parts = done.stdout.decode(errors="replace").split("\0")[1:]
    indexes = list(_indexes(dict(zip(parts[::2], parts[1::2], strict=False))))
    refused = [Index("cargo", f"https://{each.what}/") for each in sandbox.refusals if each.kind == "host"]
    return list(dict.fromkeys([*indexes, *refused]))

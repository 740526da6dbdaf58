"""What a CLI needs of the machine besides the workspace, as data from which its sandbox is widened."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from teamrun.agents import programs
from teamrun.domain.sandbox import Additions

_SCRIPTS = ("*.sh", "*.py", "*.js", "*.mjs", "*.cjs", "*.ts", "scripts", "bin", ".git")
"""What users keep beside a CLI's settings, and name there as hooks or status lines."""
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_SETTING_OF_A_URL = re.compile(
    r"""(?:url|base|endpoint|host)["']?\s*[:=]\s*["']?(?:http|ws)s?://(?:[^/\s"']*@)?([\w.-]+(?::\d+)?)""",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True, kw_only=True)
class Folder:
    """One of a CLI's folders. The names in it end with a slash if they are folders."""

    default: str
    """From the home folder."""
    moved_by: str = ""
    """A variable that names it. `NAME/below` is a folder in the one that the variable names."""
    writable: tuple[str, ...] = ("./",)
    guarded: tuple[str, ...] = ()
    """Never writable: the CLI would run or obey these, unconfined, when the user starts it by hand."""
    forbidden: tuple[str, ...] = ()
    """Files like those, which must not even be made empty. One that appears is removed."""
    private: tuple[str, ...] = ()
    """Scripts that the CLI writes for itself. Each console gets an empty folder of its own for them."""
    settings: tuple[str, ...] = ()
    """The files in which the user names model services, MCP servers and variables. They are guarded too."""
    first_files: Mapping[str, str] = field(default_factory=dict)
    """What the CLI writes when it is first run, and cannot start without."""

    def path(self, env: Mapping[str, str]) -> Path:
        variable, _, below = self.moved_by.partition("/")
        return Path(env[variable], below) if env.get(variable) else programs.home(env) / self.default

    def create(self, env: Mapping[str, str]) -> None:
        """A sandbox can open or guard only what exists. What is made here means nothing to the CLI."""
        guarded = (*self.guarded, *self.settings) if "./" in self.writable else ()
        blank = {name: "{}\n" if name.endswith(".json") else "" for name in (*self.writable, *self.private, *guarded)}
        for name, text in {**blank, **self.first_files}.items():
            with suppress(OSError):  # it is there already, or the sandbox could not make it either
                _create(self.path(env), name, text)

    def unwritable(self, env: Mapping[str, str]) -> list[Path]:
        if "./" not in self.writable:
            return []
        folder = self.path(env)
        return [found for name in (*self.guarded, *self.settings, *_SCRIPTS) for found in folder.glob(name.rstrip("/"))]


def _create(folder: Path, name: str, text: str) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if name.endswith("/"):
        (folder / name).mkdir(parents=True)
    elif "*" not in name:
        with (folder / name).open("x") as file:
            file.write(text)


@dataclass(frozen=True, kw_only=True)
class Footprint:
    folders: tuple[Folder, ...] = ()
    settings: tuple[str, ...] = ()
    """Settings files in the home folder itself, which no sandbox can write."""
    hosts: tuple[str, ...] = ()
    """Its maker's model and sign-in services."""
    needless: tuple[str, ...] = ()
    """Hosts that it calls for updates, tips and statistics. They are out of reach, and nobody is asked about them."""
    variables: tuple[str, ...] = ()
    """Patterns for those of its login, and those that point it at another service."""
    more_settings: str = field(default="", repr=False)
    """Settings that are not a whole file."""
    readable: tuple[Path, ...] = ()
    """What it reads among the credentials that sandboxes hide."""
    borrows: tuple[str, ...] = ()
    """What it reads in another CLI's folder, from the home folder."""
    unreadable: tuple[Path, ...] = ()
    in_workspace: Callable[[Path], Additions] = field(default=lambda _: Additions(), compare=False)
    """Paths that depend on the workspace. It makes those that are missing."""

    def login_variables(self, env: Mapping[str, str]) -> list[str]:
        """With those that the user's own settings of the CLI name, as for an MCP server."""
        named = set(_NAME.findall(self._settings_text(env)))
        return [name for name in env if name in named or self._is_own(name)]

    def service_hosts(self, env: Mapping[str, str]) -> list[str]:
        """With those that the user names. A repository's settings never count, since a step can write them."""
        variables = "".join(f"\n{name}={value}" for name, value in env.items() if self._is_own(name))
        return list(dict.fromkeys([*self.hosts, *_SETTING_OF_A_URL.findall(self._settings_text(env) + variables)]))

    def logins(self, env: Mapping[str, str]) -> list[Path]:
        """Whole folders, because a file that is hidden by itself shows again when its CLI replaces it."""
        return [*(folder.path(env) for folder in self.folders), *(programs.home(env) / name for name in self.settings)]

    def _is_own(self, variable: str) -> bool:
        return any(fnmatchcase(variable, pattern) for pattern in self.variables)

    def _settings_text(self, env: Mapping[str, str]) -> str:
        return _COMMENT.sub("", "\n".join([self.more_settings, *self._settings_files(env)]))

    def _settings_files(self, env: Mapping[str, str]) -> Iterator[str]:
        files = [programs.home(env) / name for name in self.settings]
        files += [file for folder in self.folders for name in folder.settings for file in folder.path(env).glob(name)]
        for file in files:
            with suppress(OSError):
                yield file.read_text(errors="replace")


CLAUDES_INSTRUCTIONS = (".claude/skills", ".claude/CLAUDE.md")
MODEL_SERVICES = {
    "ANTHROPIC_*": "api.anthropic.com",
    "OPENAI_*": "api.openai.com",
    "OPENROUTER_*": "openrouter.ai",
    "GEMINI_*": "generativelanguage.googleapis.com",
    "GOOGLE_GENERATIVE_AI_*": "generativelanguage.googleapis.com",
    "DEEPSEEK_*": "api.deepseek.com",
    "XAI_*": "api.x.ai",
    "MISTRAL_*": "api.mistral.ai",
    "GROQ_*": "api.groq.com",
}
"""For the CLIs that have no model of their own maker's: the usual services, by their variables."""

"""The manual's own code blocks, to be run as they are written."""

import json
import re
import subprocess
from pathlib import Path

import yaml

from tests.support.product import PATIENCE, TEAMRUN
from tests.support.repositories import write

CHECKOUT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Recipe:
    """One section of docs/recipes.md."""

    def __init__(self, heading):
        self._text = (CHECKOUT / "docs/recipes.md").read_text().split(f"\n## {heading}\n")[1].partition("\n## ")[0]

    def block(self, holding):
        [found] = [text for _, text in BLOCK.findall(self._text) if holding in text]
        return found

    def save(self, project):
        """Saves its YAML where it says to."""
        path, text = re.search(r"`(\.\S+\.ya?ml)`.*?```yaml\n(.*?)```", self._text, re.DOTALL).groups()
        write(project, {path: text})

    def run(self, holding, cwd, env, *, run_id="RUN", code=0):
        """Runs the shell block that holds those words, and returns what it printed."""
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", re.sub(r"\bRUN\b", run_id, self.block(holding))],
            cwd=cwd,
            env=with_teamrun(env),
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=2 * PATIENCE,
            check=False,
        )
        assert (done.returncode, "Traceback" in done.stdout) == (code, False), done.stdout
        return done.stdout


def with_teamrun(env):
    return env | {"PATH": f"{env['PATH']}:{TEAMRUN.parent}"}


def script_template(product, name, scripts, **settings):
    """Hides a template behind a copy that scripted agents play. `scripts` has the outcomes of each step."""
    definition = yaml.safe_load((CHECKOUT / f"store/templates/{name}.yaml").read_text())

    def cast(team):
        for node in team["nodes"]:
            if "kind" not in node:
                node |= {"provider": "scripted", "script": scripts.get(node["id"], [])}
            elif node["kind"] == "team":
                cast(node["team"])
            if "judge" in node:
                node["judge"]["provider"] = "scripted"

    cast(definition)
    write(product.home.teams, {f"{name}.json": json.dumps(definition | settings)})

"""`teamrun doctor`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from teamrun.cli.client import shell_environment
from teamrun.cli.output import emit, json_option, say, table

if TYPE_CHECKING:
    from teamrun.service.doctor import Diagnosis, ProviderHealth


def _row(cli: "ProviderHealth") -> list[str]:
    name = cli.name + (" (default)" if cli.default else "") + ("" if cli.verified else " (unverified)")
    if not cli.installed:
        return [name, "not installed", cli.install_hint]
    untested = cli.version and cli.tested_version not in {None, cli.version}
    return [name, cli.version or "unknown", f"tested with {cli.tested_version}" if untested else ""]


def _show(diagnosis: "Diagnosis") -> None:
    for check in diagnosis.checks:
        mark, style = ("ok", "") if check.ok else ("FIX", "red") if check.required else ("note", "yellow")
        say(f"{mark:5}{check.name:10}{check.detail}", style)
    say("")
    table(["PROVIDER", "VERSION", "NOTE"], map(_row, diagnosis.providers))
    if problems := [problem for cli in diagnosis.providers for problem in cli.problems]:
        say("\n" + "\n".join(problems), "yellow")


@click.command()
@json_option
def doctor(*, as_json: bool) -> int:
    """Say what is installed, what is enforced, and what to fix."""
    from teamrun.service.doctor import diagnose
    from teamrun.store.home import Home

    diagnosis = diagnose(Home.from_environment(), Path.cwd(), shell_environment())
    emit(diagnosis.model_dump(mode="json"), as_json, lambda: _show(diagnosis))
    return 0 if diagnosis.ok else 1

"""The settings that a run keeps from its start, so that no later edit changes what it runs or may reach."""

from typing import Self

from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.domain.launch import Launch
from teamrun.domain.model import Model
from teamrun.domain.settings import ProjectSettings, Settings

CONFINING = ("permissions", "sandbox")
_KEPT = (*ProjectSettings.model_fields, *CONFINING)


class KeptSettings(Model):
    settings: Settings
    """Only the kept keys. The others may hold secrets, and are read anew at each use."""
    allowances: Allowances
    """The project's at the start, with each answer since."""

    @classmethod
    def of(cls, settings: Settings, project: str, launch: Launch | None = None) -> Self:
        kept = Settings(**{key: getattr(settings, key) for key in _KEPT})
        if launch and launch.no_sandbox:
            kept.sandbox = kept.sandbox.model_copy(update={"enabled": False})
        given = AllowanceChange(allow=launch.allow if launch else [])
        return cls(settings=kept, allowances=settings.projects.get(project, Allowances()).changed(given))

    def differences(self, other: Self) -> list[str]:
        """The keys, as a settings file spells them."""
        ours, theirs = self.settings.model_dump(), other.settings.model_dump()
        return [key for key in ours if ours[key] != theirs[key]]

    def over(self, users: Settings) -> Settings:
        """The settings in force, with what is allowed merged into `sandbox`."""
        sandbox, allowances = self.settings.sandbox, self.allowances
        widened = {
            "hosts": [*sandbox.hosts, *allowances.values("host")],
            "ports": [*sandbox.ports, *map(int, allowances.values("port"))],
            "sockets": [*sandbox.sockets, *allowances.values("socket")],
            "folders": [*sandbox.folders, *allowances.values("folder")],
            "variables": [*sandbox.variables, *allowances.values("variable")],
            "unconfined_checks": sandbox.unconfined_checks or allowances.unconfined_checks,
        }
        kept = {key: getattr(self.settings, key) for key in _KEPT}
        return users.model_copy(update=kept | {"sandbox": sandbox.model_copy(update=widened)})

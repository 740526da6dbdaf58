"""Team files: the project's, the user's, and the templates."""

from teamrun.store.edits import OutdatedError
from teamrun.store.teams.file import Scope, TeamFile
from teamrun.store.teams.library import TeamLibrary

__all__ = ["OutdatedError", "Scope", "TeamFile", "TeamLibrary"]

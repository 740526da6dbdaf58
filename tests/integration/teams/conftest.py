from tests.unit.store.conftest import home, library, project, write

__all__ = ["home", "library", "project", "write"]

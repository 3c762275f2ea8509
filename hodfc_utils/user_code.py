"""Which Python modules are the user's own: those under the project's folder.

Their code is hashed for the cache, and sent to the workers. A library is only named.
"""

import sys
import sysconfig
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).parent
# An environment can lie in the project's folder too.
NOT_THE_USERS = (PACKAGE, Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs"))

_project_folders: set[Path] = set()


def add_project_folder(folder: Path) -> None:
    if folder.resolve() not in _project_folders:
        _project_folders.add(folder.resolve())
        _is_users_file.cache_clear()
        _is_users_folder.cache_clear()


def users_modules() -> list[ModuleType]:
    """List those that have been imported, without the script or the notebook itself."""
    main = sys.modules.get("__main__")
    found = [(name, m) for name, m in list(sys.modules.items()) if m and m is not main]
    return [module for name, module in found if is_users(name) and module.__name__ == name]


def is_users(module_name: str | None) -> bool:
    """Say whether a module is the user's own. Code that was typed in a notebook counts too."""
    module = sys.modules.get(module_name or "")
    if module is None or module_name == "__main__":
        return True
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and _is_users_file(file)


@cache
def _is_users_file(name: str) -> bool:
    file = Path(name)
    return _is_users_folder(file.parent) and file.is_file()


@cache
def _is_users_folder(folder: Path) -> bool:
    if any(map(folder.is_relative_to, NOT_THE_USERS)):
        return False
    folders = [folder.resolve(), *folder.resolve().parents]
    below_project = list(takewhile(lambda each: each not in _project_folders, folders))
    if len(below_project) == len(folders):
        return False
    return not any(map(_holds_libraries, below_project))


@cache
def _holds_libraries(folder: Path) -> bool:
    """Say whether pip has installed something here, in an environment or with --target."""
    return any(folder.glob("*.dist-info"))

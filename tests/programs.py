"""Programs that only the tests need, from conda-forge."""

import shutil

from actors.system.folders import cache_folder
from actors.system.install import install


def program(name):
    if found := shutil.which(name):
        return found
    return str(install(name, name, cache_folder() / f"test-{name}", "install it") / "bin" / name)

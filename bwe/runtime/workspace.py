"""Copying the project's scripts into a directory of the user's."""

import logging
import shutil
from pathlib import Path
from typing import Annotated

from bwe.errors import check_input, format_truncated_list
from bwe.runtime.step_functions import declare_step

log = logging.getLogger(__name__)


SCRIPT_DIRECTORIES = ("recipes", "steps", "utils", "local", "conf")


def find_script_root() -> Path:
    """The directory that contains SCRIPT_DIRECTORIES: share/ in an installed package, or else the checkout."""
    package_directory = Path(__file__).resolve().parents[1]
    share_directory = package_directory / "share"
    return share_directory if share_directory.is_dir() else package_directory.parent


@declare_step
def init_workspace(directory: Annotated[Path, "where the scripts go"]) -> None:
    """Copy recipes/, steps/, utils/, local/ and conf/ into a directory of your own."""
    source_directory = find_script_root()
    existing_names = [name for name in SCRIPT_DIRECTORIES if (directory / name).exists()]
    check_input(
        not existing_names, f"{directory} already has {format_truncated_list(existing_names)}; choose another directory"
    )
    for name in SCRIPT_DIRECTORIES:
        shutil.copytree(source_directory / name, directory / name, ignore=shutil.ignore_patterns("work", "__pycache__"))
        for script_path in (directory / name).rglob("*"):
            if script_path.suffix in (".sh", ".pl"):
                script_path.chmod(0o755)
    log.info("try %s", directory / "recipes/demo/run.sh")

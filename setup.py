"""Put the script directories inside the wheel, under bwe/share, so that the install adds one top-level package."""

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

SCRIPT_DIRECTORIES = ["recipes", "local", "steps", "utils", "conf"]


class BuildWithScripts(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        # Copy the manifest's files, not whole directories, to exclude a recipe's work directory.
        for name in self.get_finalized_command("egg_info").filelist.files:
            if name.split("/")[0] in SCRIPT_DIRECTORIES:
                target = f"{self.build_lib}/bwe/share/{name}"
                self.mkpath(target.rpartition("/")[0])
                self.copy_file(name, target)


setup(packages=find_packages(include=["bwe", "bwe.*"]), cmdclass={"build_py": BuildWithScripts})

"""Download speechocean762 from OpenSLR."""

from pathlib import Path
from typing import Annotated

from bwe.data.download import download_and_unpack
from bwe.runtime.step_cache import StepResult
from bwe.runtime.step_functions import declare_step

URL = "https://www.openslr.org/resources/101/speechocean762.tar.gz"
SHA256 = "876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5"


@declare_step
def main(
    output_directory: Annotated[Path, "directory to unpack the archive in"],
    *,
    url: Annotated[str, "URL of the archive"] = URL,
    sha256: Annotated[str, "SHA-256 checksum of the archive"] = SHA256,
) -> StepResult:
    """Download the corpus (521 MB), verify its checksum, and unpack it to OUTPUT-DIRECTORY/speechocean762."""
    return download_and_unpack(url, sha256, output_directory)

"""Downloading a corpus archive."""

import tarfile
import tempfile
from pathlib import Path

from bwe.errors import InputError
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import StrPath


def download_and_unpack(url: str, sha256: str, output_directory: StrPath) -> StepResult:
    """Download a tar archive, verify its checksum, and extract it. A member outside `output_directory` is an error."""

    def write_outputs(output: StepOutput) -> str:
        import pooch

        pooch.get_logger().disabled = True
        try:
            with tempfile.TemporaryDirectory(dir=output.directory) as download_directory:
                archive_path = pooch.retrieve(url, f"sha256:{sha256}", "archive", download_directory, progressbar=True)
                with tarfile.open(archive_path) as archive:
                    archive.extractall(output.directory, filter="data")
        except (OSError, ValueError, tarfile.TarError) as error:
            raise InputError(
                f"could not fetch {url}: {error}\nTry again, or unpack it manually and give that directory."
            ) from None
        return f"{url} is unpacked in {output_directory}"

    return run_cached_step(write_outputs, Path(output_directory), "download", [sha256], depends_on_code=False)

"""The file from which an interrupted training resumes. PyTorch is not imported."""

from pathlib import Path
from typing import NamedTuple

# In the output directory, until the training has finished.
CHECKPOINT_FILE = ".checkpoint"


class Checkpoint(NamedTuple):
    path: Path
    # Identifies the data, the options and the code. A file with another key is ignored, and then overwritten.
    key: str

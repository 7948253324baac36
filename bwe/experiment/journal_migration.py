"""Reconstructs the journal of a work directory that predates it, from the commands in log/stageN.log."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

# Only a run from before the grid, when a work directory had one channel, records this setting.
SINGLE_CHANNEL_SETTING = "--channel"
# How the settings appear in log/stageN.log, which is all that a work directory without a journal has.
LOGGED_SETTING_PATTERNS = (
    ("--seed", r"prepare\.py', .*'--seed', '(\d+)'"),
    ("--utterances", r"prepare\.py', .*'--utterances', '(\d+)'"),
    (SINGLE_CHANNEL_SETTING, r"bwe \[.*'--channel', '([\w.]+)'"),
    ("--leaves", r"bwe \['train-deltas', .*'(\d+)', '\d+'"),
    ("--gaussians", r"bwe \['train-deltas', .*'\d+', '(\d+)'"),
)


def convert_stage_logs(log_directory: Path) -> Iterator[str]:
    """Journal lines for the stages that have logs, each with its last logged settings and those of earlier stages."""
    log_paths = {}
    for path in log_directory.glob("*"):
        if match := re.fullmatch(r"stage(\d+)\.log", path.name):
            log_paths[int(match[1])] = path
    settings: dict[str, str] = {}
    for stage, path in sorted(log_paths.items()):
        text = path.read_text(errors="replace")
        for name, pattern in LOGGED_SETTING_PATTERNS:
            if values := re.findall(pattern, text):
                settings[name] = values[-1]
        yield json.dumps({"settings": settings, "outputs": None})
        yield f"finish {stage}"

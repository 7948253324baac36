"""The location of an utterance's audio, and the forms of a wav.scp entry."""

import os
import re
import shlex
from typing import NamedTuple, Self

# Selects one channel of a file. Kaldi runs this command; bwe recognises it, and decodes the file in-process.
CHANNEL_COMMAND = "ffmpeg -nostdin -v error -i {quoted_path} -af channelmap={channel_index}:mono -f wav - |"
_CHANNEL_COMMAND_PATTERN = re.compile(
    # The path is in one of the two forms that shlex.quote returns, so the shell would expand nothing in it.
    re.escape(CHANNEL_COMMAND)
    .replace(re.escape("{quoted_path}"), r"""([\w@%+=:,./-]+|'[^']*'(?:"'"'[^']*')*)""")
    .replace(re.escape("{channel_index}"), "([0-9]{1,4})")
)
_ARCHIVE_ENTRY_PATTERN = re.compile(r"(.+):([0-9]{1,18})")


class AudioSource(NamedTuple):
    """An utterance's audio: a file path or a shell command, and a span in seconds."""

    location: str
    start_seconds: float = 0.0
    end_seconds: float | None = None  # None is the end of the recording
    is_pipe: bool = False
    channel_index: int | None = None  # takes precedence over --audio-channel
    archive_offset: int | None = None  # in bytes, if `location` is a Kaldi archive of WAV files

    @classmethod
    def parse_entry(cls, entry: str, start_seconds: float = 0.0, end_seconds: float | None = None) -> Self:
        """Parse the value of a wav.scp line: a path, `ARCHIVE:OFFSET`, CHANNEL_COMMAND, or any other command."""
        if match := _CHANNEL_COMMAND_PATTERN.fullmatch(entry):
            return cls(shlex.split(match[1])[0], start_seconds, end_seconds, channel_index=int(match[2]))
        if (match := _ARCHIVE_ENTRY_PATTERN.fullmatch(entry)) and not os.path.exists(entry):
            return cls(match[1], start_seconds, end_seconds, archive_offset=int(match[2]))
        return cls(entry, start_seconds, end_seconds, is_pipe=entry.endswith("|"))

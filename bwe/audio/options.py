"""Command-line argument types that the audio commands share."""

from pathlib import Path
from typing import Annotated

from bwe.audio.channel_names import Channel

AudioChannel = Annotated[int | None, "index of the channel to read from multi-channel files; 0 is the first"]
ChannelOption = Annotated[Channel, "decimate, telephone, g711u, g711a, gsm, amr, or amr4.75 ... amr12.2"]
AudioInput = Annotated[Path, "audio file, directory of audio files, or data directory"]
AudioOutput = Annotated[Path, "output file or directory, of the same kind as the input"]

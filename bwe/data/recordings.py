"""The recordings of an input path: one audio file, a directory of them, or a data directory."""

from pathlib import Path
from typing import NamedTuple, Self

from bwe.data.audio_paths import AUDIO_SUFFIXES, encode_file_stem, select_audio_files
from bwe.data.datadir import AUDIO_TABLES, AudioSource, DataDir, list_label_tables
from bwe.data.walking import walk_files
from bwe.errors import check_input
from bwe.runtime.fingerprints import get_file_identity
from bwe.runtime.step_functions import StrPath


class Recordings(NamedTuple):
    # By utterance id for a data directory, otherwise by relative path without the suffix.
    sources: dict[str, AudioSource]
    data: DataDir | None = None

    @classmethod
    def from_path(cls, path: StrPath) -> Self:
        path = Path(path)
        check_input(path.exists(), f"{path} does not exist; check the path")
        if not path.is_dir():
            return cls({path.stem: AudioSource(str(path))})
        if (path / "wav.scp").exists():
            data = DataDir.read(path, (*AUDIO_TABLES, *list_label_tables(path)))
            return cls(data.sources(), data)
        audio_paths = select_audio_files(path, walk_files(path))
        check_input(audio_paths, f"{path} contains neither a wav.scp nor audio files ({', '.join(AUDIO_SUFFIXES)})")
        return cls({name: AudioSource(str(audio_path)) for name, audio_path in audio_paths.items()})

    def compute_fingerprint(self) -> str:
        if self.data:
            return self.data.compute_fingerprint()
        return repr({name: get_file_identity(source.location) for name, source in self.sources.items()})

    def get_output_name(self, name: str) -> str:
        """Return the path of a transformed copy, relative to the output directory."""
        if self.data:
            return f"wav/{encode_file_stem(name)}.wav"
        return f"{name}.wav"

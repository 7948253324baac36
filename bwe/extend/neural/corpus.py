"""The speech that a network is trained on, by speaker. NumPy is not imported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bwe.data.recordings import Recordings
from bwe.errors import check_input
from bwe.jobs import Jobs

if TYPE_CHECKING:
    import numpy as np


class TrainingUtterance(NamedTuple):
    read_samples: "Callable[[], np.ndarray]"  # at 16 kHz
    speaker: str
    corpus_index: int = 0
    words: Sequence[str] = ()


class RecogniserPaths(NamedTuple):
    model_directory: Path
    lang_directory: Path


@dataclass(frozen=True)
class TrainingCorpus:
    utterances: Sequence[TrainingUtterance]
    # With a recogniser, the utterances have their words.
    recogniser: RecogniserPaths | None = None

    @classmethod
    def from_samples(cls, utterances: "Sequence[np.ndarray]") -> "TrainingCorpus":
        """Treat each 16 kHz utterance as a speaker."""
        readers = [partial(utterances.__getitem__, index) for index in range(len(utterances))]
        return cls([TrainingUtterance(reader, str(index)) for index, reader in enumerate(readers)])  # type: ignore[arg-type]

    @classmethod
    def from_recordings(
        cls, corpora: Sequence[Recordings], recogniser: RecogniserPaths | None, jobs: Jobs
    ) -> "TrainingCorpus":
        """Omit the recordings that are unreadable or have no high band."""
        from bwe.audio.speech import list_usable_sources, read_wideband

        utterances = {}
        sources = {}
        for corpus_index, corpus in enumerate(corpora):
            transcripts = corpus.data.transcripts() if corpus.data and recogniser else {}
            for name, source in corpus.sources.items():
                speaker = corpus.data.get_speaker(name) if corpus.data else name
                utterance = TrainingUtterance(
                    partial(read_wideband, source), speaker, corpus_index, transcripts.get(name, ())
                )
                key = f"{name} in corpus {corpus_index + 1}"
                utterances[key] = utterance
                sources[key] = source
        check_input(utterances, "there is no speech to train on; specify at least one 16 kHz utterance")
        return cls([utterances[key] for key in list_usable_sources(sources, jobs)], recogniser)

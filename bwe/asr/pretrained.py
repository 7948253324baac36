"""Recognition with a pretrained transformers model, to check that a result is not specific to GMMs."""

import importlib.util
import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from bwe.audio.files import read_audio
from bwe.audio.resampling import resample_audio
from bwe.data.datadir import AudioSource
from bwe.errors import InputError, check_input
from bwe.jobs import Jobs, count_usable_cores
from bwe.runtime.utterances import map_utterances

if TYPE_CHECKING:
    from transformers import AutomaticSpeechRecognitionPipeline

MIN_SECONDS = 0.1
# The cost of attention is quadratic in the duration, and this is the length of Whisper's input window.
MAX_SECONDS = 30


def transcribe_utterances(model_name: str, sources: Mapping[str, AudioSource]) -> dict[str, str]:
    """Return the model's unnormalised text by utterance id. Utterances are not batched: padding changes results."""
    pipeline = load_pipeline(model_name)
    model_sample_rate = pipeline.feature_extractor.sampling_rate

    def transcribe_utterance(_utterance: str, source: AudioSource) -> str:
        samples, sample_rate = read_audio(source)
        seconds = len(samples) / sample_rate
        check_input(
            MIN_SECONDS <= seconds <= MAX_SECONDS,
            f"the duration is {seconds:g} s, expected {MIN_SECONDS} to {MAX_SECONDS} s",
        )
        return pipeline(resample_audio(samples, sample_rate, model_sample_rate))["text"]

    # One job, because PyTorch uses every core for each utterance.
    return map_utterances(transcribe_utterance, sources, Jobs(nj=1), model_name).values


def load_pipeline(model_name: str) -> "AutomaticSpeechRecognitionPipeline":
    """`model_name` is a name on huggingface.co or a directory."""
    is_installed = all(map(importlib.util.find_spec, ("torch", "transformers")))
    check_input(is_installed, "decode-hf needs torch and transformers; run: pip install '.[hf]'")
    import torch
    import transformers

    torch.set_num_threads(count_usable_cores())
    transformers.logging.set_verbosity(logging.ERROR)
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("automatic-speech-recognition", model_name, device="cpu", trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model '{model_name}': {str(error).splitlines()[0]}") from None

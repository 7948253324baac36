"""Kaldi-style recipes for children's speech recognition over the telephone.

The names of docs/python-api.md are attributes of this package. Each is imported on first use.
"""

import importlib

__version__ = "0.3.0"

_MODULE_BY_NAME = {
    "InputError": "errors",
    "Jobs": "jobs",
    "narrowband": "audio.channels",
    "read_audio": "audio.files",
    "write_audio": "audio.files",
    "WidebandSpeech": "audio.speech",
    "DataDir": "data.datadir",
    "methods": "extend",
    "DcdlEdgeOptions": "extend.options",
    "DcdlOptions": "extend.options",
    "FoldOptions": "extend.options",
    "HmmOptions": "extend.options",
    "NetAsrOptions": "extend.options",
    "NetLiveOptions": "extend.options",
    "NetOptions": "extend.options",
    "ScdlOptions": "extend.options",
    "ScdlSpecOptions": "extend.options",
    "frames_of": "dsp.framing",
    "mfcc": "features.mfcc",
    "rapt": "features.pitch",
    "VoiceChange": "voice.options",
    "analyse": "voice.psts",
    "synthesise": "voice.psts",
    "Model": "asr.model",
    "Recogniser": "asr.decode",
    "SearchOptions": "asr.options",
    "interval": "evaluate.significance",
    "measure": "evaluate.quality",
    "get_references": "evaluate.wer",
    "score": "evaluate.wer",
    "ksvd": "sparse.ksvd",
    "lasso": "sparse.lasso",
    "Omp": "sparse.omp",
}

__all__ = sorted(_MODULE_BY_NAME)


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'bwe' has no attribute '{name}'")
    module = importlib.__import__(f"bwe.{_MODULE_BY_NAME[name]}", fromlist=[name])
    return getattr(module, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

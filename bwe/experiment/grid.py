"""The rows of the bandwidth study: the product of its test sets, models, channels and extenders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bwe.errors import check_input
from bwe.experiment.condition import EXTENDED_MODEL_SUFFIX, NARROWBAND_MODEL_SUFFIX, Condition, Transform
from bwe.experiment.extender_selection import INTERPOLATION, ORACLE_NAME, SelectedExtender
from bwe.experiment.study_settings import BandwidthSettings

# The model on which the extenders are tuned.
WIDEBAND_MODEL = "tri1"
ADAPTED_MODEL = "tri3"
PRETRAINED_MODEL = "hf"
SPEAKER_WARP = Transform("vtln_speaker")
# Without --models, this extender also gets VTLN, and it and `nbi` get a model that is trained on their speech.
MAIN_TRANSFORM = Transform("net")

MAX_ROW_COUNT = 10000


def list_grid_conditions(settings: BandwidthSettings, extenders: Sequence[SelectedExtender]) -> list[Condition]:
    """Return the rows in table order. `extenders` starts with interpolation."""
    models = _list_models(settings)
    row_bound = len(settings.test_set) * len(models) * len(settings.channel) * len(extenders)
    check_input(row_bound <= MAX_ROW_COUNT, f"the grid has about {row_bound} rows; the limit is {MAX_ROW_COUNT}")
    conditions: list[Condition] = []
    for test_set in settings.test_set:
        has_original = test_set not in settings.narrowband_sets
        transforms = [extender.transform for extender in extenders if has_original or extender.method != ORACLE_NAME]
        for model in models:
            rows = _list_model_conditions(settings, Condition(test_set, None, (), model), transforms)
            conditions += [row for row in rows if has_original or row.channel]
    if settings.matched_set:
        trained_models = [model for model in models if model != PRETRAINED_MODEL]
        conditions += [Condition(settings.matched_set, None, (), model).get_original() for model in trained_models]
    return list(dict.fromkeys(conditions))


def _list_models(settings: BandwidthSettings) -> list[str]:
    models = list(settings.models or [WIDEBAND_MODEL, WIDEBAND_MODEL + EXTENDED_MODEL_SUFFIX])
    if settings.adapt and not settings.models:
        models.append(ADAPTED_MODEL)
    return [*models, PRETRAINED_MODEL] if settings.asr else models


def _list_model_conditions(
    settings: BandwidthSettings, original: Condition, transforms: Sequence[Transform]
) -> Iterator[Condition]:
    """Yield the rows of one test set and model, and the baselines that they are compared with."""
    model = original.model
    is_default = not settings.models
    is_extended_model = model.endswith(EXTENDED_MODEL_SUFFIX)
    has_vtln = is_default and settings.adapt and model in (WIDEBAND_MODEL, ADAPTED_MODEL)
    if is_default and is_extended_model:
        transforms = [transform for transform in transforms if transform in (INTERPOLATION.transform, MAIN_TRANSFORM)]
    yield original.get_original()
    if has_vtln:
        yield original.append_transform(SPEAKER_WARP)
    for channel in settings.channel:
        narrowband = replace(original, channel=channel)
        if not is_extended_model and model != PRETRAINED_MODEL:
            yield replace(narrowband, model=model + NARROWBAND_MODEL_SUFFIX)
        yield narrowband.get_baseline()
        for transform in transforms:
            extended = narrowband.append_transform(transform)
            yield extended
            if has_vtln and transform == MAIN_TRANSFORM:
                yield extended.append_transform(SPEAKER_WARP)

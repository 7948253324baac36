"""The voice study's figures. Each function's docstring gives the corresponding figures of Ghai and Sinha."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bwe.asr.model import Model
from bwe.experiment.condition import Condition
from bwe.experiment.groups import AGE_GROUPS, PITCH_GROUPS, create_original_condition, load_groupings
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.voice_options import is_warp
from bwe.experiment.voice_results import SearchChoice, VoiceValues, load_search_choices, load_voice_values
from bwe.report.mfcc_spectra import draw_mfcc_spectra, load_vowel_example
from bwe.report.plots import SERIES_LINE_STYLES, apply_figure_style, create_panels, escape_mathtext, label_axes
from bwe.runtime.artifacts import MODEL_FILE

AXIS_LABELS = {
    "pitch": "pitch, Hz",
    "rate": "syllables per second",
    "oq": "open quotient",
    "rq": "return quotient",
    "sq": "speed quotient",
}
HISTOGRAM_BIN_COUNT = 30
HISTOGRAM_PERCENTILES = (0.5, 99.5)
BAR_GROUP_WIDTH = 0.8
# The space for the legend above a histogram, as a fraction of its highest bar.
LEGEND_MARGIN = 0.45

type ChoicesByCondition = Mapping[Condition, Sequence[SearchChoice]]


@apply_figure_style()
def draw_figures(
    layout: ExperimentLayout,
    searched_conditions: Sequence[Condition],
    children_set: str,
    model_by_training_set: Mapping[str, str],
) -> dict[str, Figure]:
    """Return the figures by name. The first key of `model_by_training_set` is the adults' training set."""
    adults_set = next(iter(model_by_training_set))
    adult_values = load_voice_values(layout, create_original_condition(adults_set))
    child_values = load_voice_values(layout, create_original_condition(children_set))
    normalised_values = {
        condition.name: load_voice_values(layout, condition)[condition.name]
        for condition in searched_conditions
        if condition.name in AXIS_LABELS
    }
    models = {
        training_set: Model.load(layout.get_model_directory(model) / MODEL_FILE)
        for training_set, model in model_by_training_set.items()
    }
    adult_vowel = load_vowel_example(layout.get_set_directory(adults_set), adult_values["pitch"])
    child_vowel = load_vowel_example(layout.get_set_directory(children_set), child_values["pitch"])
    figures = {
        "distributions": _draw_distributions(adult_values, child_values, normalised_values),
        "self_loops": _draw_self_loops(models),
        "smooth_spectra": draw_mfcc_spectra(adult_vowel, child_vowel),
    }
    groupings = load_groupings(layout, children_set)
    if "pitch" in normalised_values:
        figures["pitch_by_group"] = _draw_pitch_by_group(normalised_values["pitch"], groupings["pitch"])
    choices = {condition: load_search_choices(layout, condition) for condition in searched_conditions}
    return figures | _draw_search_figures(choices, groupings.get("age"))


def _draw_search_figures(choices: ChoicesByCondition, age_by_utterance: Mapping[str, str] | None) -> dict[str, Figure]:
    figures = {}
    single_step_choices = {condition: choices[condition] for condition in choices if len(condition.transforms) == 1}
    if single_step_choices:
        figures["likelihoods"] = _draw_likelihoods(single_step_choices)
        if age_by_utterance is not None:
            figures["factors_by_age"] = _draw_factors_by_age(single_step_choices, age_by_utterance)
    warp_choices = {condition: choices[condition] for condition in choices if is_warp(choices[condition][0].parameter)}
    if warp_choices:
        figures["warps"] = _draw_warps(warp_choices)
    return figures


def _draw_distributions(adult_values: VoiceValues, child_values: VoiceValues, normalised_values: VoiceValues) -> Figure:
    """Figures 2, 3, 5, 6, 8 to 10 and 14."""
    figure, panels = create_panels(len(AXIS_LABELS), 3)
    for panel, (parameter, axis_label) in zip(panels, AXIS_LABELS.items()):
        values_by_label = {
            "adults": list(adult_values[parameter].values()),
            "children": list(child_values[parameter].values()),
            "normalised": list(normalised_values.get(parameter, {}).values()),
        }
        _plot_histograms(panel, values_by_label, axis_label)
    return figure


def _draw_pitch_by_group(normalised_pitches: Mapping[str, float], group_by_utterance: Mapping[str, str]) -> Figure:
    """Figure 12."""
    figure, (panel,) = create_panels(1, 1, 2)
    values_by_label = {
        f"was {group}": _select_group_values(normalised_pitches, group_by_utterance, group) for group in PITCH_GROUPS
    }
    _plot_histograms(panel, values_by_label, "pitch after normalisation, Hz")
    return figure


def _draw_self_loops(model_by_training_set: Mapping[str, Model]) -> Figure:
    """Figure 7, as the mean over all speech HMMs."""
    figure, (panel,) = create_panels(1, 1, 2)
    for training_set, model in model_by_training_set.items():
        probabilities = _compute_mean_self_loops(model)
        state_numbers = np.arange(len(probabilities)) + 1
        panel.plot(state_numbers, probabilities, marker="o", label=escape_mathtext(f"trained on {training_set}"))
        panel.set(xlabel="HMM state", ylabel="mean self-loop probability", xticks=state_numbers)
    panel.legend()
    return figure


def _compute_mean_self_loops(model: Model) -> np.ndarray:
    """Return the self-loop probability, (states,), averaged over the non-silence phones between two silences."""
    phones = model.phones
    units = np.flatnonzero(~phones.is_silence[phones.unit_phone])
    silence_context = np.full(len(units), phones.pauses[0])
    contexts = np.stack([silence_context, phones.unit_phone[units], silence_context, units], axis=1)
    probabilities = model.self_loops[model.tree.find_pdfs(contexts)]
    state_indices = phones.unit_state[units]
    return np.bincount(state_indices, probabilities) / np.bincount(state_indices)


def _draw_likelihoods(choices_by_condition: ChoicesByCondition) -> Figure:
    """Figure 15, for every parameter."""
    figure, panels = create_panels(len(choices_by_condition), 4)
    for panel, (condition, choices) in zip(panels, choices_by_condition.items()):
        likelihoods_before = np.array([choice.log_likelihood_before for choice in choices])
        likelihoods_after = np.array([choice.log_likelihood_after for choice in choices])
        panel.plot(likelihoods_before, likelihoods_after, ".", markersize=3)
        # The identity line is anchored among the data, because its anchor extends the axis limits. The 0 keeps the
        # median defined if no likelihood is finite.
        anchor = np.median(np.append(likelihoods_before[np.isfinite(likelihoods_before)], 0))
        panel.axline((anchor, anchor), slope=1, color="grey", linewidth=0.8)
        panel.set(title=escape_mathtext(condition.name))
    label_axes(figure, "log likelihood per frame, before", "after")
    return figure


def _draw_factors_by_age(choices_by_condition: ChoicesByCondition, age_by_utterance: Mapping[str, str]) -> Figure:
    """Figures 16 to 18, for every parameter."""
    figure, panels = create_panels(len(choices_by_condition), 3)
    for panel, (condition, choices) in zip(panels, choices_by_condition.items()):
        value_by_utterance = {choice.utterance: choice.value for choice in choices}
        values_by_age = {age: _select_group_values(value_by_utterance, age_by_utterance, age) for age in AGE_GROUPS}
        _plot_value_frequencies(panel, {age: values for age, values in values_by_age.items() if values})
        panel.set(title=escape_mathtext(condition.name), xlabel="value chosen")
    panels[0].legend(title="age", fontsize="small")
    return figure


def _draw_warps(choices_by_condition: ChoicesByCondition) -> Figure:
    """Figure 19."""
    figure, panels = create_panels(len(choices_by_condition), 4)
    for panel, (condition, choices) in zip(panels, choices_by_condition.items()):
        _plot_value_frequencies(panel, {condition.name: [choice.value for choice in choices]})
        panel.set(title=escape_mathtext(condition.name), xlabel="warp chosen")
    return figure


def _select_group_values(
    value_by_utterance: Mapping[str, float], group_by_utterance: Mapping[str, str], group: str
) -> list[float]:
    return [value for utterance, value in value_by_utterance.items() if group_by_utterance.get(utterance) == group]


def _plot_histograms(panel: Axes, values_by_label: Mapping[str, list[float]], axis_label: str) -> None:
    """Plot each series in percent of its utterances, on shared bins, with its mean in the legend."""
    pooled_values = np.concatenate(list(values_by_label.values()))
    value_range = tuple(np.percentile(pooled_values, HISTOGRAM_PERCENTILES)) if len(pooled_values) else None
    bin_edges = list(np.histogram_bin_edges(pooled_values, HISTOGRAM_BIN_COUNT, value_range))
    for (label, values), line_style in zip(values_by_label.items(), SERIES_LINE_STYLES):
        if values:
            weights = np.full(len(values), 100 / len(values))
            legend_label = f"{label}, mean {np.mean(values):.3g}"
            panel.hist(values, bin_edges, weights=weights, histtype="step", linestyle=line_style, label=legend_label)
    panel.set(xlabel=axis_label, ylabel="% of utterances")
    panel.margins(y=LEGEND_MARGIN)
    panel.legend(fontsize="small", loc="upper right", borderaxespad=0, labelspacing=0.2)


def _plot_value_frequencies(panel: Axes, values_by_label: Mapping[str, list[float]]) -> None:
    """Plot a group of bars for each distinct value. A value of 0 means an unchanged pitch, and is labelled `none`."""
    distinct_values = sorted(set().union(*values_by_label.values()))
    series_count = len(values_by_label)
    for series_index, (label, values) in enumerate(values_by_label.items()):
        offset = BAR_GROUP_WIDTH * ((series_index + 0.5) / series_count - 0.5)
        percentages = [100 * values.count(value) / len(values) for value in distinct_values]
        positions = np.arange(len(distinct_values)) + offset
        grey_level = str(0.9 * series_index / max(series_count - 1, 1))
        panel.bar(positions, percentages, BAR_GROUP_WIDTH / series_count, color=grey_level, ec="k", lw=0.2, label=label)
    tick_labels = [f"{value:g}" if value else "none" for value in distinct_values]
    panel.set_xticks(range(len(distinct_values)), tick_labels, rotation=90)
    panel.set(ylabel="% of utterances")

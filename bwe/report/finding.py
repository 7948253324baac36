"""The finding of a study, in sentences. A method is chosen by its development WER, never by its test WER."""

from collections.abc import Sequence
from typing import Literal

from bwe.experiment.result_rows import WerRow
from bwe.report.grid import RowGroup, format_significance_mark, get_p_value, list_annotations, select_main_group
from bwe.report.prose import format_count
from bwe.report.scoring_names import format_metric
from bwe.report.tables import Table, drop_empty_columns, format_interval, format_p_value
from bwe.report.tsv_format import PERCENT_FORMAT, WER_FORMAT, format_number

type Verdict = Literal["better", "worse", "not significant"]


def format_finding(groups: Sequence[RowGroup]) -> list[str]:
    """Return the main sentence, followed by those that qualify it."""
    group = select_main_group(groups)
    baseline = group.baseline
    if baseline is None or not group.methods:
        return ["No method is compared with a baseline in this table."]
    channel_phrase = f"the {group.channel} channel and " if group.channel else ""
    context = f"On {group.test_set}, with {channel_phrase}the {group.model} model"
    metric = format_metric(group.rows)
    counts = f"{_format_method_counts(group.methods, baseline)} ({_get_correction_name(group.methods[0])} p < 0.05)"
    if chosen := group.chosen_method:
        sentences = [f"{context}, {_format_result(chosen, baseline)}."]
        if group.wideband and chosen.gap_closed is not None and get_verdict(chosen, baseline) == "better":
            wideband_wer = _format_wer(group.wideband)
            sentences.append(f"That closes {chosen.gap_closed:.0f}% of the gap to wideband speech ({wideband_wer}).")
        if annotations := list_annotations(chosen):
            sentences.append(f"Its row is marked: {', '.join(annotations)}.")
        if len(group.methods) > 1:
            tuned_count = sum(row.tuning is not None for row in group.methods)
            sentences.append(
                f"It was chosen for the lowest development {metric} among {format_count(tuned_count, 'method')}, "
                f"counting each setting. On the test set, {counts}."
            )
    else:
        methods = sorted(group.methods, key=lambda row: row.estimate.wer)
        sentences = [
            f"{context}, {counts}.",
            f"Their {metric}s range from {_format_wer(methods[0])} to {_format_wer(methods[-1])}, "
            f"against {_format_wer(baseline)} for {baseline.condition.name}.",
            f"No development {metric} is recorded for them, so none is named the best.",
        ]
    return sentences + _format_overall_counts(groups)


def build_finding_table(groups: Sequence[RowGroup]) -> Table:
    """Return a row for each group that has a chosen method."""
    metric = format_metric(row for group in groups for row in group.rows)
    table = [
        {
            "set": group.test_set,
            "channel": group.channel or "",
            "model": group.model,
            "chosen": chosen.condition.name,
            f"baseline {metric}": format(baseline.estimate.wer, WER_FORMAT),
            metric: format(chosen.estimate.wer, WER_FORMAT),
            "95% interval": format_interval(chosen.estimate),
            "gap closed %": format_number(chosen.gap_closed, PERCENT_FORMAT),
            "p": format_p_value(get_p_value(chosen)),
            "verdict": get_verdict(chosen, baseline),
        }
        for group, chosen, baseline in _list_choices(groups)
    ]
    return drop_empty_columns(table)


def get_verdict(row: WerRow, baseline: WerRow) -> Verdict:
    if not format_significance_mark(row):
        return "not significant"
    return "better" if row.estimate.wer < baseline.estimate.wer else "worse"


def _list_choices(groups: Sequence[RowGroup]) -> list[tuple[RowGroup, WerRow, WerRow]]:
    """Return (group, chosen method, baseline) for the groups that have both."""
    return [
        (group, chosen, baseline)
        for group in groups
        if (chosen := group.chosen_method) and (baseline := group.baseline)
    ]


def _format_result(row: WerRow, baseline: WerRow) -> str:
    p_text = format_p_value(get_p_value(row))
    p_relation = f"< {p_text[1:]}" if p_text.startswith("<") else f"= {p_text}"
    evidence = f"95% interval {format_interval(row.estimate, ' to ')}; {_get_correction_name(row)} p {p_relation}"
    name = row.condition.name
    baseline_result = f"{_format_wer(baseline)} ({baseline.condition.name})"
    metric = format_metric([row])
    verdict = get_verdict(row, baseline)
    if verdict == "not significant":
        change = f"{baseline_result} becomes {_format_wer(row)}"
        return f"{name} does not change the {metric} significantly: {change} ({evidence})"
    verb = "lowers" if verdict == "better" else "raises"
    return f"{name} {verb} the {metric} from {baseline_result} to {_format_wer(row)} ({evidence})"


def _format_method_counts(methods: Sequence[WerRow], baseline: WerRow) -> str:
    verdicts = [get_verdict(row, baseline) for row in methods]
    better_count, worse_count = verdicts.count("better"), verdicts.count("worse")
    name = baseline.condition.name
    if not better_count and not worse_count:
        return f"none of the {len(methods)} methods differs significantly from {name}"
    return (
        f"{better_count or 'none'} of the {len(methods)} methods {'are' if better_count > 1 else 'is'} "
        f"significantly better than {name}" + (f", and {worse_count} significantly worse" if worse_count else "")
    )


def _format_overall_counts(groups: Sequence[RowGroup]) -> list[str]:
    verdicts = [get_verdict(chosen, baseline) for _, chosen, baseline in _list_choices(groups)]
    if len(verdicts) < 2:
        return []
    worse_phrase = f", and significantly worse in {verdicts.count('worse')}" if "worse" in verdicts else ""
    return [
        f"The chosen method is significantly better than its baseline in {verdicts.count('better') or 'none'} "
        f"of {len(verdicts)} combinations of test set, channel and model{worse_phrase}."
    ]


def _get_correction_name(row: WerRow) -> str:
    return "uncorrected" if row.comparison and row.comparison.holm_p_value is None else "Holm-corrected"


def _format_wer(row: WerRow) -> str:
    return f"{row.estimate.wer:{WER_FORMAT}}%"

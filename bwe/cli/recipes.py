"""The commands that a recipe's shell calls. The options of the first four depend on --study.

The studies are imported on use, which keeps them out of the start-up time of `bwe --help`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from bwe.audio.options import ChannelOption
from bwe.cli.arguments import parse_known_option
from bwe.errors import check_input
from bwe.experiment.condition import StudyName
from bwe.experiment.study_settings import BandwidthSettings, ExternalSpecs, Methods, VoiceSettings
from bwe.runtime.locks import lock_descriptor
from bwe.runtime.options import REPEATED

if TYPE_CHECKING:
    from bwe.experiment.stage_outputs import AnyStudy

StudyOption = Annotated[StudyName, "bandwidth or voice; put it before --help to see that study's options"]
WorkDirectory = Annotated[Path, "work directory"]


def create_check_study_command(arguments: list[str]) -> Callable[..., None]:
    Settings: Any = _get_settings_class(arguments)

    def check_study(work: WorkDirectory, *, study: StudyOption = "bandwidth", settings: Settings) -> None:
        """Check a study's conditions, channel and extenders, and write nothing."""
        _create_study(work, settings)

    return check_study


def create_start_recipe_command(arguments: list[str]) -> Callable[..., None]:
    Settings: Any = _get_settings_class(arguments)

    def start_recipe(
        work: WorkDirectory,
        descriptor: Annotated[int, "open file descriptor of the lock file"],
        *,
        study: StudyOption = "bandwidth",
        stage: Annotated[int, "first stage to run"] = 1,
        stop_stage: Annotated[int, "last stage to run"] = 100,
        corpus_setting: Annotated[tuple[str, ...], "NAME=VALUE of an option of stage 1", REPEATED] = (),
        corpus_path: Annotated[tuple[str, ...], "NAME=PATH of an option of stage 1; PATH may be empty", REPEATED] = (),
        settings: Settings,
    ) -> None:
        """Lock a work directory until the calling recipe ends, check and record its settings, and print its plan."""
        from bwe.experiment.journal import record_run
        from bwe.experiment.progress import announce_run
        from bwe.experiment.stage_outputs import parse_corpus_settings

        lock_descriptor(descriptor, work)
        current_study = _create_study(work, settings)
        record_run(current_study, stage, parse_corpus_settings(corpus_setting, corpus_path))
        announce_run(current_study, stage, stop_stage)

    return start_recipe


def create_run_stage_command(arguments: list[str]) -> Callable[..., None]:
    Settings: Any = _get_settings_class(arguments)

    def run_stage(
        work: WorkDirectory,
        stage: Annotated[int, "number of the stage"],
        action: Annotated[str, "name of that stage's method in the study, or write_results"],
        *,
        study: StudyOption = "bandwidth",
        settings: Settings,
    ) -> None:
        """Run one stage of a study."""
        from bwe.report.studies import list_all_stages

        actions = list_all_stages(_create_study(work, settings))
        action_names = {number: function.__name__ for number, function in actions.items()}
        valid_stages = ", ".join(f"{number} {name}" for number, name in action_names.items())
        check_input(
            action_names.get(stage) == action, f"the {study} study has no stage '{stage} {action}'; use {valid_stages}"
        )
        actions[stage]()

    return run_stage


def create_finish_recipe_command(arguments: list[str]) -> Callable[..., None]:
    Settings: Any = _get_settings_class(arguments)

    def finish_recipe(work: WorkDirectory, *, study: StudyOption = "bandwidth", settings: Settings) -> None:
        """Fail if any of a study's conditions could not be computed, and list the causes."""
        from bwe.experiment.failures import require_no_failures

        current_study = _create_study(work, settings)
        require_no_failures(current_study.layout, current_study.create_row_tasks().values())

    return finish_recipe


def list_extenders(*, methods: Methods = (), extender: ExternalSpecs = (), channel: ChannelOption = "decimate") -> None:
    """List the extenders that a recipe would run: name, trained model, whether it is tuned, and --method."""
    from bwe.experiment.bandwidth_study import BandwidthStudy

    study = BandwidthStudy(".", BandwidthSettings(methods=methods, extender=extender, channel=(channel,)))
    for transform, selected in study.extenders.items():
        if transform.name != "nbi":
            print(
                transform.spec, selected.trained_method or "-", "tuned" if selected.is_tunable else "-", selected.method
            )


def _get_settings_class(arguments: list[str]) -> type[BandwidthSettings | VoiceSettings]:
    is_voice_study = parse_known_option(arguments, "study", "bandwidth").lower() == "voice"
    return VoiceSettings if is_voice_study else BandwidthSettings


def _create_study(work_directory: Path, settings: BandwidthSettings | VoiceSettings) -> "AnyStudy":
    from bwe.experiment.bandwidth_study import BandwidthStudy
    from bwe.experiment.voice_study import VoiceStudy

    if isinstance(settings, VoiceSettings):
        return VoiceStudy(work_directory, settings)
    return BandwidthStudy(work_directory, settings)

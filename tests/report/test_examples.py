import shutil

from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.report.examples import select_example_sources
from tests.support.commands import write_noise_data_dir


def test_examples_keep_common_utterances_and_the_first_condition_of_shared_audio(tmp_path):
    layout = ExperimentLayout(tmp_path)
    conditions = [Condition.from_name("test", name, "tri1") for name in ("wb", "net", "wb+vtln_speaker")]
    wideband_directory, extended_directory, warped_directory = map(layout.get_data_directory, conditions)
    write_noise_data_dir(wideband_directory, ("a-1", "a-2"))
    write_noise_data_dir(extended_directory, ("a-2",))
    shutil.copytree(wideband_directory, warped_directory)
    examples = select_example_sources(layout, conditions, 2)
    assert {utterance: list(audio) for utterance, audio in examples.items()} == {"a-2": conditions[:2]}

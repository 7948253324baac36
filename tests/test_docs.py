"""The manual's examples, run verbatim on the demo's synthetic speech."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import ENV, ROOT


def extract_examples(page, language):
    return "\n".join(re.findall(f"```{language}\n(.*?)\n```", (ROOT / "docs" / page).read_text(), re.S))


@pytest.fixture
def run_example(demo_work_directory, tmp_path):
    for name, target in (("work", demo_work_directory), ("steps", ROOT / "steps"), ("utils", ROOT / "utils")):
        (tmp_path / name).symlink_to(target)
    shutil.copy(min((demo_work_directory / "data/test_child").rglob("*.wav")), tmp_path / "speech.wav")
    return lambda *command: subprocess.check_output(command, cwd=tmp_path, env=ENV, text=True)


def test_python_api_examples_run(run_example):
    lsd, wer = (
        float(line.split()[0])
        for line in run_example(sys.executable, "-c", extract_examples("python-api.md", "python")).splitlines()
    )
    assert 0 < lsd < 30
    assert 0 < wer < 90


def test_kaldi_step_examples_run(run_example, demo_work_directory, tmp_path, run_command):
    shutil.copy(demo_work_directory / "data/local/lexicon.txt", tmp_path)
    for name, source in (("train", "train_adult"), ("dev", "dev_child"), ("test", "test_adult")):
        run_command("copy-data-dir", demo_work_directory / "data" / source, tmp_path / "data" / name)
    printed = run_example("bash", "-e", "-c", extract_examples("kaldi.md", "sh").replace("1000 8000", "200 800"))
    assert float(printed.splitlines()[-1].split()[1]) < 20
    assert (tmp_path / "exp/tri3_ali/phones.ctm").stat().st_size


def test_links_point_to_existing_pages_and_headings():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, (page, anchor)

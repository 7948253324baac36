import contextlib
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from bwe.errors import InputError
from bwe.runtime.staging import write_atomically
from bwe.runtime.step_cache import run_cached_step, run_editing_step
from tests.support.commands import write_files


def run_step(
    output_path, text="new", names=("a", "b"), inputs=(), extra_directory=None, name="step", is_editing=False, **options
):
    """A step that writes `text` into files. Returns whether it ran."""

    def write_outputs(output):
        for directory in (
            output.directory,
            *([output.get_staging_directory(extra_directory)] if extra_directory else []),
        ):
            write_files(directory, **dict.fromkeys(names, text))
        return "done"

    if is_editing:
        return run_editing_step(write_outputs, output_path, name)
    return not run_cached_step(write_outputs, output_path, name, inputs, (text, names), **options).is_cached


def write_half_and_fail(output):
    write_files(output.directory, a="half")
    raise KeyboardInterrupt


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if path.is_file() and path.name[0] != "."}


def test_step_reruns_only_if_input_settings_or_output_changed(tmp_path):
    source, output_directory = write_files(tmp_path, source="one") / "source", tmp_path / "out"
    assert [run_step(output_directory, inputs=[source]) for _ in range(2)] == [True, False]
    before = source.stat()
    source.write_text("two")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_step(output_directory, inputs=[source]) and run_step(output_directory, "other", inputs=[source])
    (output_directory / "a").unlink()
    assert [run_step(output_directory, "other", inputs=[source]) for _ in range(2)] == [True, False]


def test_user_files_are_kept_or_backed_up(tmp_path, caplog):
    run_step(write_files(tmp_path, notes="mine", a="mine too"), names=("a", "b", "c"))
    assert ".backup/a" in caplog.text
    write_files(tmp_path, b="edited by hand")
    run_step(tmp_path, "newer")
    assert read_files(tmp_path) == {"notes": "mine", "a": "newer", "b": "newer"}
    assert read_files(tmp_path / ".backup") == {"a": "mine too", "b": "edited by hand"}


def test_displaced_files_are_backed_up_unless_a_step_wrote_them(tmp_path):
    run_step(write_files(tmp_path, mine="mine"), names=("made",), name="other")
    run_step(tmp_path, displaced_names=("mine", "made"))
    assert (read_files(tmp_path), read_files(tmp_path / ".backup")) == ({"a": "new", "b": "new"}, {"mine": "mine"})


def test_run_in_a_copy_does_not_modify_the_original(tmp_path):
    run_step(tmp_path / "first", extra_directory=tmp_path / "archives")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert run_step(copy, "other", names=("c",), extra_directory=tmp_path / "archives")
    assert read_files(tmp_path / "first") == {"a": "new", "b": "new"}
    assert read_files(tmp_path / "archives") == {"a": "new", "b": "new", "c": "other"}
    assert read_files(copy) == {"c": "other"}


@pytest.mark.parametrize("name", ["../precious", "link/precious", "{}/precious"])
def test_manifest_cannot_delete_outside_its_directory(tmp_path, name):
    status, output_directory = (write_files(tmp_path, precious="x") / "precious").stat(), write_files(tmp_path / "out")
    (output_directory / "link").symlink_to(tmp_path)
    files = {name.format(tmp_path): f"{status.st_size}:{status.st_mtime_ns}"}
    (output_directory / ".done.step").write_text(json.dumps({"folder": str(output_directory), "files": files}))
    assert run_step(output_directory) and read_files(tmp_path) == {"precious": "x"}


@pytest.mark.parametrize("stamp", ["", '{"key": ', "[]"])
def test_corrupt_manifest_causes_a_rerun(tmp_path, stamp):
    run_step(tmp_path)
    (tmp_path / ".done.step").write_text(stamp)
    assert [run_step(tmp_path) for _ in range(2)] == [True, False]


def test_input_or_directory_is_never_replaced(tmp_path):
    with pytest.raises(InputError, match="both input and output"):
        run_step(write_files(tmp_path, a="input"), inputs=[tmp_path / "a"])
    with pytest.raises(InputError, match="is a directory"):
        run_step(write_files(tmp_path / "b").parent)
    with pytest.raises(InputError, match="is a file"):
        run_step(tmp_path / "a")
    assert read_files(tmp_path) == {"a": "input"}


def test_failure_leaves_the_file_system_unchanged(tmp_path):
    run_step(tmp_path / "old")
    before = sorted(tmp_path.rglob("*"))
    for output_path in (tmp_path / "old", tmp_path / "new/deep"):
        with pytest.raises(KeyboardInterrupt):
            run_cached_step(write_half_and_fail, output_path, "step", [])
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "old/a") as path:
        path.write_text("half")
        raise KeyboardInterrupt
    assert sorted(tmp_path.rglob("*")) == before and read_files(tmp_path / "old") == {"a": "new", "b": "new"}


def test_second_writer_is_refused(tmp_path):
    with pytest.raises(InputError, match="another run is writing"):
        run_cached_step(lambda _: run_step(tmp_path), tmp_path, "first", [])
    assert run_step(tmp_path)


@pytest.mark.parametrize("is_editing", [False, True])
def test_interrupt_between_any_two_renames_loses_nothing(tmp_path, monkeypatch, is_editing):
    def interrupt_on_countdown(operation):
        def call_or_interrupt(*arguments, **options):
            if next(countdown) <= 0:
                raise KeyboardInterrupt
            return operation(*arguments, **options)

        return call_or_interrupt

    for operation_count in itertools.count():
        output_directory, countdown = tmp_path / str(operation_count), itertools.count(operation_count, -1)
        run_step(
            write_files(output_directory, a="mine"),
            "old",
            names=("b",) if is_editing else ("b", "c"),
            is_editing=is_editing,
        )
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, interrupt_on_countdown(getattr(Path, name)))
            run_step(output_directory, is_editing=is_editing)
            break
        assert not is_editing or read_files(output_directory).keys() == {"a", "b"}
        run_step(output_directory, is_editing=is_editing)
        assert read_files(output_directory) == {"a": "new", "b": "new"}
        assert read_files(output_directory / ".backup")["a"] == "mine"
    assert operation_count >= 4

import pytest

from bwe.cli.commands import COMMANDS
from bwe.cli.main import run


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_loads_and_prints_its_usage(name, capsys):
    with pytest.raises(SystemExit) as exit_information:
        run([name, "--help"])
    assert exit_information.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: bwe {name} ")

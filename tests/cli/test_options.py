"""The options that commands share."""

from amdgpu_ls.cli.main import main
from tests.support.commands import cli


def test_a_mistyped_feature_gets_a_note_and_a_known_one_none():
    result = cli("check", "--llvm", "none", "--mattr", "-xnack,+wavefrontsize46", "-", stdin="")
    assert result.exit_code == 0
    assert "did you mean `wavefrontsize" in result.stderr
    assert "xnack" not in result.stderr


def test_the_help_cuts_no_summary_short_and_explains_every_option():
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]
    for name in main.list_commands(None):
        options = [each for each in main.get_command(None, name).params if each.param_type_name == "option"]
        assert all(option.help for option in options)

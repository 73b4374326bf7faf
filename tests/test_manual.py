"""The reference pages say what the product does."""

import re

import click

from amdgpu_ls.cli.main import main
from amdgpu_ls.workspace.settings import Settings
from tests.support.samples import TWO_FAULTS, found, saved
from tools.rules_page import PAGE, page

COMMANDS = PAGE.with_name("commands.md").read_text("utf-8")


def test_the_page_of_rules_is_up_to_date():
    assert PAGE.read_text("utf-8") == page(), "run `python -m tools.rules_page`"


def test_every_command_option_and_setting_is_in_the_reference():
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    options = {name for each in commands for option in each.params for name in option.opts if name[0] == "-"}
    names = {*(each.name for each in commands), *options, *vars(Settings())}
    assert {name for name in names if not re.search(rf"`{name}\b", COMMANDS)} == set()


def test_the_example_of_project_settings_is_valid(tmp_path):
    saved(tmp_path / "amdgpu-ls.toml", re.search(r"```toml\n(.*?)```", COMMANDS, re.DOTALL)[1])
    assert found(saved(tmp_path / "a.ll", TWO_FAULTS))

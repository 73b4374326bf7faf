"""A project's settings, from the nearest `amdgpu-ls.toml` above a file. They never choose what runs."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Any

from amdgpu_ls.model.allowed_flags import is_allowed
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.text.wording import advice_on
from amdgpu_ls.workspace.settings import Settings, SettingsError, setting_name, with_known_codes

FILE_NAMES = ("amdgpu-ls.toml", ".amdgpu-ls.toml")
_KEYS = ("select", "ignore", "exclude", "mcpu", "mattr", "stage", "workgroup-size", "dynamic-lds")
_LARGEST_FILE = 1 << 20


class ProjectError(SettingsError):
    """The message starts with the settings file's path."""


@dataclass(frozen=True)
class Project:
    path: Path
    settings: Settings
    is_excluded: Callable[[Path], bool]
    """For a path from the project's folder."""
    wrong_codes: str = ""
    """What is wrong with the codes that were left out of `settings`."""

    def excludes(self, file: str) -> bool:
        return self.is_excluded(_absolute(file).relative_to(self.path.parent))

    def under(self, user: Settings) -> Settings:
        """The user's own choices win, except that both sides' `ignore` count until the user selects."""
        own = self.settings
        return replace(
            user,
            mcpu=user.mcpu or own.mcpu,
            mattr=user.mattr or own.mattr,
            stage=user.stage or own.stage,
            workgroup_size=user.workgroup_size or own.workgroup_size,
            dynamic_lds=user.dynamic_lds or own.dynamic_lds,
            select=user.select or own.select,
            ignore=user.ignore if user.select else own.ignore + user.ignore,
        )


def project_of(file: str) -> Project | None:
    """Standard input, `-`, counts as a file in the current folder. Raises `ProjectError`."""
    project = _nearest(file)
    if project and project.wrong_codes:
        raise ProjectError(project.wrong_codes)
    return project


def folders_of(file: str) -> tuple[Path, Path | None]:
    """Its own, and its project's: that of the settings file, or else of the repository, or else its own.

    A text that is in no file has no project.
    """
    if not file:
        return Path(), None
    folders = _absolute(file).parents
    marked = (
        each
        for marks in (FILE_NAMES, (".git",))
        for each in folders
        if any(os.path.lexists(each / n) for n in marks)
    )
    return folders[0], next(marked, folders[0])


def _nearest(file: str) -> Project | None:
    for path in (folder / name for folder in _absolute(file).parents for name in FILE_NAMES):
        try:
            status = path.stat()
        except (OSError, ValueError):
            continue
        if not S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE:
            raise ProjectError(f"{path}: settings must be a regular file of at most 1 MiB")
        return _read(path, (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size))
    return None


def settings_for(file: str, user: Settings) -> Settings:
    project = project_of(file)
    return project.under(user) if project else user


def editor_settings_for(file: str, user: Settings) -> tuple[Settings, str]:
    """And a warning of wrong codes. An excluded file can still be opened, with every feature but findings."""
    if (project := _nearest(file)) is None:
        return user, ""
    settings = project.under(user)
    if project.excludes(file):
        settings = replace(settings, ignore=tuple(all_rules()), audit=False)
    return settings, project.wrong_codes


def _absolute(file: str) -> Path:
    return Path(os.path.abspath(file))  # noqa: PTH100 - `resolve` would follow a link out of its project


@lru_cache(maxsize=256)
def _read(path: Path, _stamp: object) -> Project:
    import tomllib  # most runs have no settings file

    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
        _check(values)
        values, mistakes = with_known_codes(values)
        wrong_codes = f"{path}: {' '.join(mistakes)}" if mistakes else ""
        return Project(path, Settings().updated(values), _matcher(values.get("exclude", [])), wrong_codes)
    except OSError as error:
        raise ProjectError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ProjectError(f"{path}: it is not UTF-8; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ProjectError(f"{path}: this is not valid TOML: {error}") from error
    except ValueError as error:
        raise ProjectError(f"{path}: {error}") from error


def _check(values: dict[str, Any]) -> None:
    for key in (each for each in values if setting_name(each) not in map(setting_name, _KEYS)):
        if key in vars(Settings()):
            raise SettingsError(f"`{key}` is each user's own choice: set it with an option or in the editor")
        advice = advice_on(key, _KEYS, f"The keys are {', '.join(_KEYS)}.")
        raise SettingsError(f"There is no key `{key}`. {advice}")
    # It reaches LLVM's command line, so it gets the same check as a RUN line's.
    if isinstance(features := values.get("mattr"), str) and features and not is_allowed("mattr", features):
        raise SettingsError(f"`{features}` is no list of target features, such as `+wavefrontsize64,-xnack`")


def _matcher(patterns: object) -> Callable[[Path], bool]:
    from pathspec import GitIgnoreSpec

    if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
        raise SettingsError(f"the setting `exclude` must be a list of strings, not {patterns!r}")
    anchored = [each.removeprefix(".") if each.startswith("./") else each for each in patterns]
    try:
        return GitIgnoreSpec.from_lines(anchored).match_file
    except (ValueError, re.error) as error:
        raise SettingsError(f"`exclude` has a wrong pattern: {error}") from error

"""A file as people save it gives the clean file's findings, and a fix keeps its form."""

import re

import pytest

from tests.support.commands import cli
from tests.support.samples import case, found, saved


def indented(text):
    """Every line of the YAML documents but their markers."""
    return (
        re.sub(r"(?m)^(?!---|\.\.\.|#|$)", "  ", text)
        if "\nbody:" in text
        else re.sub(r"(?m)^(?=.)", "  ", text)
    )


def tabs(text):
    """YAML's own indentation has to be spaces."""
    return re.sub(r"(?m)(?<=^  )  |(?<=,) " if "\nbody:" in text else r"(?m)^  |(?<=,) ", "\t", text)


# Each keeps the lines where they are.
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.removesuffix("...\n").rstrip("\n"),  # llc refuses a bare `...`
    "no final dots": lambda text: text.removesuffix("...\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "tabs": tabs,
    "indented": indented,
    "odd comments": lambda text: re.sub(r"(?m)^([;#] (?!RUN).*)", "\\1 Zoë\u00a0😀\u2028\x85\x0c.", text),
    "continued RUN line": lambda text: re.sub(
        r"([;#]) (RUN: \S+)(.*)\n[;#].*", r"\1 \2 \\\n\1 RUN: \3", text, count=1
    ),
}
FIXABLE = ["core/missing-exec-mask.mir", "core/wait-in-terminators.mir", "miscompiles/asm-scc-clobber.ll"]
COMPILED = "miscompiles/permlane-sunk.ll"


def with_a_comment(name):
    leader = "#" if name.endswith(".mir") else ";"
    return re.sub(r"(RUN:.*\n)", rf"\1{leader} A comment.\n{leader} Another.\n", case(name), count=1)


def forms_of(name, folder):
    text, suffix = with_a_comment(name), name.rpartition(".")[2]
    return {
        form: saved(folder / f"my café {form}.{suffix.upper()}", change(text))
        for form, change in FORMS.items()
    }


@pytest.mark.parametrize(
    ("name", "llvm"),
    [
        *((name, "none") for name in FIXABLE),
        *(pytest.param(name, "auto", marks=pytest.mark.llvm) for name in (FIXABLE[1], COMPILED)),
    ],
)
def test_the_findings_are_the_clean_files(tmp_path, name, llvm):
    clean = found("-", stdin=with_a_comment(name), llvm=llvm)
    assert clean
    assert {form: found(path, llvm=llvm) for form, path in forms_of(name, tmp_path).items()} == dict.fromkeys(
        FORMS, clean
    )


@pytest.mark.parametrize("form", FORMS)
def test_standard_input_is_told_from_its_text(form):
    text = with_a_comment(FIXABLE[1])
    assert found("-", stdin=FORMS[form](text).encode()) == found("-", stdin=text)


@pytest.mark.parametrize("name", FIXABLE)
def test_a_fix_keeps_the_form(tmp_path, name):
    text = with_a_comment(name)
    fixed = cli("check", "--llvm", "none", "--fix", "--unsafe-fixes", "-", stdin=text).stdout
    assert fixed != text
    for form, path in forms_of(name, tmp_path).items():
        cli("check", "--llvm", "none", "--fix", "--unsafe-fixes", path)
        actual, expected = path.read_bytes().decode(), FORMS[form](fixed)
        if form in ("trailing spaces", "tabs", "indented"):  # a new line has spacing of its own
            untouched = set(FORMS[form](text).split("\n")) & set(expected.split("\n"))
            assert untouched <= set(actual.split("\n")), form
            assert (actual.split(), found(path)) == (expected.split(), []), form
        else:
            assert actual == expected, form


def test_a_folder_holds_files_with_suffixes_in_either_case(tmp_path):
    saved(tmp_path / "A.MIR", case(FIXABLE[1]))
    saved(tmp_path / ".git" / "b.mir", case(FIXABLE[1]))
    assert found(tmp_path) == found(tmp_path / "A.MIR") != []

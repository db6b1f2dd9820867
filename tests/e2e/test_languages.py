"""Japanese, Korean and Chinese."""

import re
import unicodedata

import pytest

from support import standins, texts
from support.messages import all_messages, entries
from support.tools import ROOT

LANGUAGES = sorted(path.stem for path in (ROOT / "po").glob("*.po"))
WORD_FOR_ERROR = {"en": "error[", "ja": "エラー[", "ko": "오류[", "zh": "错误["}
STORIES = [texts.NEW_GPU, texts.BAD_LABEL, texts.OLD_GPU, texts.FAILED_INSTALL, texts.SECOND_CARD]
# Placeholders, flags, variables, addresses and cuwhy's own commands.
LITERAL = r"\{\w+\}|[{}]|(?<![\w-])--[a-z][a-z-]*[a-z]|[A-Z]{2,}(?:_[A-Z]+)+|https://[\w./-]*\w"


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


@pytest.fixture(scope="module")
def messages():
    return all_messages()


def translations(language):
    return {english: text for english, text in entries("msgcat", f"po/{language}.po").items() if text}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_message_is_translated_and_none_is_stale(messages, language):
    """So that anyone can add a cause, this only skips. `.ci/run` and `make dist` let no test skip."""
    assert len(messages) > 1000
    english = translations(language).keys()
    if messages != english:
        pytest.skip(
            f"po/{language}.po lacks {sorted(messages - english)}, and need not have {sorted(english - messages)}"
        )


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_keeps_what_is_typed(language):
    assert "#, fuzzy" not in (ROOT / f"po/{language}.po").read_text()
    for english, text in translations(language).items():
        assert set(re.findall(LITERAL, text, re.A)) == set(re.findall(LITERAL, english, re.A)), text


@pytest.mark.parametrize(
    ("variables", "flags", "language"),
    [
        ({"LANG": "ja_JP.UTF-8"}, [], "ja"),
        ({"LANG": "ja_JP.UTF-8"}, ["--lang", "en"], "en"),
        ({"LANG": "ja_JP.UTF-8", "LC_ALL": "C"}, [], "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "ko_KR.utf8"}, [], "ko"),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "de:zh_CN:en"}, [], "zh"),
        ({"LANG": "ja_JP.eucJP"}, [], "en"),
        ({"LANG": "fr_FR.UTF-8"}, [], "en"),
        ({"LC_ALL": "C", "CUWHY_LANG": "ko"}, [], "ko"),
        ({}, ["--lang=zh"], "zh"),
    ],
)
def test_choice_of_language(shell, variables, flags, language):
    shell.env |= variables
    assert shell.cuwhy("explain", *flags, input=texts.OLD_GPU).stdout.startswith(WORD_FOR_ERROR[language])


def test_the_flag_of_a_program_that_is_run_is_its_own(shell):
    assert "nothing recognised" in shell.cuwhy("run", "/bin/false", "--lang", "ja").stderr


@pytest.mark.parametrize("language", LANGUAGES)
def test_only_sentences_change(shell, language):
    def skeleton(report):
        keys = ("cause", "severity", "certainty", "settled_by")
        return report["facts"], [
            (*map(finding.get, keys), finding.get("fix", {}).get("commands")) for finding in report["findings"]
        ]

    for story in STORIES:
        english, other = (shell.json("explain", "--lang", code, input=story) for code in ("en", language))
        assert skeleton(other) == skeleton(english)
        assert other["findings"][0]["summary"] != english["findings"][0]["summary"]


@pytest.mark.parametrize("language", ["en", *LANGUAGES])
def test_everything_fits_80_columns(shell, language):
    shell.env["CUWHY_LANG"] = language
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate())
    commands = re.findall(r"^  ([a-z]+)  ", shell.cuwhy("--help").stdout, re.M)
    causes = [page["cause"] for page in shell.json("doc")["pages"]]
    runs = [
        ["--help"],
        ["doc"],
        ["doc", *causes],
        ["env"],
        ["--gpu", "1060", "-v"],
        ["--gpu", "4090"],
        ["pick", "torch", "--gpu", "1060"],
    ]
    outputs = [shell.cuwhy(*words).stdout for words in runs + [[command, "--help"] for command in commands]]
    outputs += [shell.cuwhy("explain", input=story).stdout for story in STORIES]
    assert len(commands) > 10
    for line in "".join(outputs).splitlines():
        assert width(line) <= 80 or str(shell.home) in line, line
        assert not line.lstrip().startswith(tuple("、。，）」")), line


@pytest.mark.parametrize("arguments", [["--gpu"], ["--timeout", "soon"], ["chek"], ["--format", "xml"]], ids=str)
def test_mistakes_are_told_in_the_language(shell, arguments):
    shell.env["LANG"] = "ja_JP.UTF-8"
    assert re.search("[ぁ-ん]", shell.refusal(*arguments))

"""--format markdown, read back by a CommonMark parser with GitHub's tables."""

import random
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support import standins
from support.shared_reports import EVERY_COMMAND, OLD_GPU_FIX, old_gpu_and_new_build
from support.shell import RTX_3090
from support.tools import write

OUR_TAGS = {"h3", "h4", "p", "pre", "code", "details", "summary", "blockquote", "ul", "li"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


class Rendered(HTMLParser):
    """Each stretch of text, with the tags that it lies in."""

    def __init__(self, markdown):
        super().__init__()
        self.open, self.tags, self.pieces = [], [], []
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.open.append(tag)
        self.tags.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.pieces.append((data, set(self.open)))

    def text(self, inside=None, outside=None):
        return "".join(text for text, tags in self.pieces if inside in {None, *tags} and outside not in tags)


def rendered(shell, *arguments):
    done = shell.cuwhy(*arguments, "--format", "markdown")
    assert done.returncode in (0, 1), done.stderr
    return Rendered(done.stdout)


def test_verdict_and_fix_are_open_and_details_are_folded(shell):
    old_gpu_and_new_build(shell)
    page = rendered(shell)
    assert page.tags[0] == "h3"
    assert page.text("h3").startswith("error[gpu-older-than-build]: ")
    assert OLD_GPU_FIX in page.text("pre", outside="details")
    for detail in ["has code for sm_75", "CUDA versions here", "581.57, for CUDA 13.0"]:
        assert detail in page.text("details")
        assert detail not in page.text(outside="details")


def test_a_working_machine_is_shown_under_its_verdict(shell):
    old_gpu_and_new_build(shell, RTX_3090)
    page = rendered(shell)
    assert page.text("h3").startswith("ok: ")
    assert "RTX 3090, sm_86" in page.text(outside="details")


def test_every_command_says_what_its_text_says(shell):
    old_gpu_and_new_build(shell)
    for command in EVERY_COMMAND:
        plain, marked = shell.cuwhy(*command), shell.cuwhy(*command, "--format", "markdown")
        assert marked.returncode == plain.returncode != 2, command
        page = Rendered(marked.stdout)
        assert set(page.tags) <= OUR_TAGS, command
        words = r"[A-Za-z]{4,}"
        without_paths = re.sub(r"\S*/\S*", "", plain.stdout)
        assert set(re.findall(words, without_paths)) <= set(re.findall(words, page.text())), command


def test_a_scan_that_fails_starts_with_its_verdict(shell):
    write(shell.home / "old.so", standins.library(content=standins.fatbin("sm_50")))
    assert rendered(shell, "scan", "old.so", "--gpu", "3090").text().startswith("error[")


def assert_stays_text(page, name):
    assert set(page.tags) <= OUR_TAGS, name
    assert name in page.text("h3"), name
    assert name in page.text("td"), name
    # A forum makes a link of these wherever they are not code.
    assert not re.search(r"[@#$]|://|www\.|:\w+:", page.text(outside="code")), name


@pytest.mark.parametrize(
    "name",
    [
        "<img src=x> </details> <!-- &amp;",
        "@octocat #12 :smile: $x$ www.example.org https://example.org/a",
        "`a` ``` **b** _c_ ~~d~~ [e](f) ![g](h) \\",
    ],
)
def test_markup_in_a_name_stays_text(shell, name):
    old_gpu_and_new_build(shell, name.replace(";", "") + "|6|1|0a|1c03")
    assert_stays_text(rendered(shell), name.replace(";", ""))


def test_random_punctuation_in_a_line_of_a_log_stays_text(shell):
    chance = random.Random(7)
    for _ in range(12):
        noise = "".join(chance.choices([*"`|\\<>*_[]()&;#@!~-.: aé", "``", "amp"], k=60))
        write(shell.home / "log.txt", f"RuntimeError: CUDA error: device-side assert triggered {noise} end\n")
        seen = next(line["text"] for line in shell.json("explain", "log.txt")["findings"][0]["evidence"])
        page = rendered(shell, "explain", "log.txt")
        assert seen.endswith(" end")
        assert seen in page.text("td"), noise
        assert set(page.tags) <= OUR_TAGS, noise


def test_a_path_cannot_end_its_code_block_or_start_a_line(shell):
    old_gpu_and_new_build(shell, venv="a```\n```\n# b")
    page = rendered(shell, "--verbose")
    assert set(page.tags) <= OUR_TAGS
    assert any("```" in text and OLD_GPU_FIX in text for text, tags in page.pieces if "pre" in tags)


def test_names_and_passwords_are_replaced_and_that_is_said_once(shell):
    old_gpu_and_new_build(shell, venv="mnt/home/margaret/venv")
    flags = ["--verbose", "--torch-index", "https://margaret:hunter2@mirror.example/whl"]
    assert "hunter2" in shell.text(*flags)
    text = rendered(shell, *flags).text()
    assert "margaret" not in text and "hunter2" not in text
    assert "https://mirror.example/whl/cu126" in text
    assert text.count("stand-ins") == 1
    kept = rendered(shell, *flags, "--no-redact").text()
    assert "home/margaret/venv" in kept and "stand-ins" not in kept


def test_no_word_of_stand_ins_where_no_command_has_one(shell):
    old_gpu_and_new_build(shell)
    page = rendered(shell, "explain", "error.txt")
    assert "pip install" in page.text("pre")
    assert "stand-ins" not in page.text()


def test_the_stand_ins_of_a_snapshot_are_mentioned_too(shell):
    old_gpu_and_new_build(shell)
    write(shell.home / "mine.json", shell.cuwhy("snapshot").stdout)
    assert rendered(shell, "check", "--from", "mine.json").text().count("stand-ins") == 1

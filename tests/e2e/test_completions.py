"""The completions in real shells, and the man page in the real man."""

import pytest

from support.tools import need, write

LINES = [
    ("ex", "explain"),
    ("check --bu", "--build"),
    ("--gp", "--gpu"),
    ("pick --lang k", "ko"),
    ("doc gpu-old", "gpu-older-than-build"),
]
# Each stands in for the terminal, which would pass these words and show the answer.
ASKING = {
    "bash": 'source "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));'
    ' _cuwhy cuwhy "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"',
    "zsh": "compdef() { :; }; compadd() { print -r -- ${(M)@:#$words[-1]*}; };"
    ' source "$1"; words=(${=2}); CURRENT=$#words; _cuwhy',
    "fish": "source $argv[2]; complete --do-complete $argv[3] | cut -f1",
}


@pytest.mark.parametrize("name", ASKING)
def test_shell_completes(shell, name):
    script = write(shell.home / "script", shell.cuwhy("completions", name, "--lang", "ja").stdout)
    write(shell.bin / "cuwhy").chmod(0o755)
    shell.put_on_path("/usr/bin")
    for typed, word in LINES:
        assert shell.run(need(name), "-c", ASKING[name], name, script, f"cuwhy {typed}").stdout.split() == [word]


def test_man_page_has_every_flag(shell):
    page = write(shell.home / "cuwhy.1", shell.cuwhy("completions", "man").stdout)
    shell.put_on_path("/usr/bin")
    done = shell.run(need("man"), "--warnings", "-l", page)
    assert done.stderr == ""
    for word in shell.cuwhy("check", "--help").stdout.split():
        assert not word.startswith("--") or word in done.stdout


def test_unknown_shell_is_refused(shell):
    assert "powershell" in shell.refusal("completions", "csh")

"""Builds cuwhy with far more knowledge than it has, made up for this measure."""

import random
import shutil
import subprocess
from pathlib import Path

from support.tools import CUWHY, ROOT

CAUSES = 300
WORDINGS = 2000
WORDS = "cuda kernel device memory failed cannot tensor stream launch driver invalid model layer cache error runtime"


def made_up_cause(number: int, wordings: int, dice: random.Random) -> str:
    """Its patterns are of the words that real errors have. It also has cases that are asked of every machine."""
    sentence = "A sentence of about the length that the manual pages and the fixes of the real causes have."
    lines = [f'id = "made-up-{number}"', 'stage = "program"', 'detectors = ["machine"]' if number % 10 == 0 else ""]
    lines += [f'{key} = "{sentence}"' for key in ("title", "meaning", "signs", "cure")]
    for case in range(6):
        lines += ["[[case]]", f'when = {{ saw = "made-up-{number}", driver = ">={500 + case}" }}', "odds = 80"]
        lines += [f'{key} = "{sentence}"' for key in ("summary", "explanation", "fix.summary", "fix.remarks")]
    for _ in range(wordings):
        message = " ".join(dice.sample(WORDS.split(), 5))
        lines += ["[[wording]]", f'symptom = "made-up-{number}"', 'printed_by = "nobody"', 'source = "unconfirmed"']
        lines += [f"pattern = '{message} \\d+'", f'example = "RuntimeError: {message} 12, in a line of usual length"']
    return "\n".join(lines) + "\n"


def build_crowded() -> Path:
    build = CUWHY.parent
    data = build / "crowded/data"
    shutil.rmtree(data, ignore_errors=True)
    shutil.copytree(ROOT / "data", data, ignore=shutil.ignore_patterns("sources.tsv", "private.tsv"))
    causes = CAUSES - len(list(data.glob("causes/*")))
    wordings = WORDINGS - sum(path.read_text().count("[[wording]]") for path in data.rglob("*.toml"))
    dice = random.Random(1)
    for number in range(causes):
        share = len(range(number, wordings, causes))
        (data / f"causes/made-up-{number}.toml").write_text(made_up_cause(number, share, dice))
    names = [str(path.relative_to(data)) for path in data.rglob("*") if path.is_file()]
    subprocess.run([build / "cuwhy_pack", build / "crowded/data.cpp", data, *names], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "cuwhy_crowded"], check=True, stdout=subprocess.DEVNULL)
    return build / "cuwhy_crowded"

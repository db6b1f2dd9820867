"""Finds the messages of failure in Python, in other source code, and in a library's strings."""

import ast
import re
import warnings
from collections.abc import Iterator

# It stands where the program fills in a value.
HOLE = "\N{OBJECT REPLACEMENT CHARACTER}"
SHORTEST, LONGEST = 20, 600

ABOUT_GPUS = re.compile(
    r"cuda|\bgpus?\b|nvidia|cudnn|cublas|nccl|\bnv(cc|ml|rtc)\b|\bptx|tensorrt|\bvram\b|compute capability|\bsm_?\d\d",
    re.IGNORECASE,
)
FAILURE = re.compile(
    r"fail|error|cannot|can't|could ?n.t|unable|not (found|support|available|compiled|installed)|unsupported|missing"
    r"|invalid|mismatch|timed? ?out|insufficient|too (old|small|large|many)|out of memory",
    re.IGNORECASE,
)
NOT_SHIPPED = re.compile(r"(^|/)(tests?|testing|benchmarks?|examples?|docs?|third_party|vendor)/|_test\.|(^|/)test_")
LIBRARY = re.compile(r"\.(so(\.[\d.]+)?|dll|pyd|exe)$")
SOURCE = re.compile(r"\.(c|cc|cpp|cu|cuh|h|hpp|go|rs|sh|in|cmake|pyx)$|CMakeLists\.txt$")

COMPLAINT = re.compile(
    r"\b(throw|raise|die|panic|Errorf|errors\.New|slog\.(Warn|Error)|fprintf ?\( ?stderr"
    r"|message ?\( ?(FATAL_ERROR|WARNING)"
    r"|\w*(CHECK|ENFORCE|THROW|ABORT|ASSERT|FATAL|ERROR|_ERR|WARN|WRN)\w*|\w*(Error|error|_warn|_setx?))\b"
)
LITERAL = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
PLACEHOLDER = re.compile(r"%[-+#.\d*]*(?:hh|ll|[hlz])?[a-zA-Z]|\{[\w:.!]*\}|\$\{\w+\}|\$\w+")
PYTHON_COMPLAINTS = {"warn", "warning", "warning_once", "error", "critical", "fatal", "exception", "exit"}


def is_read(name: str) -> bool:
    return not NOT_SHIPPED.search(name) and bool(name.endswith(".py") or SOURCE.search(name) or LIBRARY.search(name))


def spelled(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(spelled, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return spelled(left) + spelled(right)
        case ast.BinOp(left=template, op=ast.Mod()) | ast.Call(func=ast.Attribute(value=template, attr="format")):
            return spelled(template)
    return HOLE


def in_python(content: bytes) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(content)
    for node in ast.walk(tree):
        match node:
            case ast.Raise(exc=ast.Call(func=kind, args=[text, *_])):
                yield f"{ast.unparse(kind)}: {spelled(text)}"
            case ast.Assert(msg=ast.expr() as text):
                yield f"AssertionError: {spelled(text)}"
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=[text, *_]):
                if name in PYTHON_COMPLAINTS:
                    yield spelled(text)


def in_source(text: str) -> Iterator[str]:
    """The literals of each complaint, with a hole where anything else stands between two of them."""
    end = 0
    for complaint in COMPLAINT.finditer(text):
        if complaint.start() < end:
            continue
        message, end = "", complaint.end()
        while literal := LITERAL.search(text, end, end + LONGEST):
            between = text[end : literal.start()]
            if re.search(r"[;{}]|\)\s*\n(?!\s*(<<|\"))", between):
                break
            message += (HOLE if message and between.strip() else "") + literal[1]
            end = literal.end()
        yield message.replace("\\n", " ").replace("\\", "")


def in_library(content: bytes) -> Iterator[str]:
    for sentence in re.finditer(rb"\0([ -~\n\t]{%d,%d})(?=\0)" % (SHORTEST, LONGEST), content):
        text = sentence[1].decode()
        if text.count(" ") >= 3 and "::" not in text and FAILURE.search(text):
            yield text


def messages_in(name: str, content: bytes) -> Iterator[str]:
    """Those that are about a GPU, each on one line."""
    if name.endswith(".py"):
        found = in_python(content)
    else:
        found = in_source(content.decode(errors="replace")) if SOURCE.search(name) else in_library(content)
    for message in found:
        line = " ".join(PLACEHOLDER.sub(HOLE, message).split())
        if SHORTEST <= len(line) <= LONGEST and ABOUT_GPUS.search(line):
            yield line

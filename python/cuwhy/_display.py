"""The program's coloured report, as plain text and as HTML."""

import html
import re

COLOR_CODE = re.compile(r"\x1b\[([\d;]*)m")
# Middle tones, which can be read on white and on black. All other text has the page's own colour.
STYLES = {
    "1": "font-weight:bold",
    "2": "opacity:.7",
    "31": "color:#e5484d",
    "32": "color:#2a9147",
    "33": "color:#b7791f",
    "36": "color:#1590a8",
}
FRAME = (
    "margin:.5em 0;padding:.6em 1em;border-left:3px solid rgba(128,128,128,.6);"
    "background:rgba(128,128,128,.08);color:inherit;line-height:1.35;white-space:pre;overflow-x:auto"
)


def as_plain(colored: str) -> str:
    return COLOR_CODE.sub("", colored)


def as_html(colored: str) -> str:
    pieces = ["", *COLOR_CODE.split(colored)]
    spans = []
    for codes, text in zip(pieces[::2], pieces[1::2]):
        style = ";".join(STYLES[code] for code in codes.split(";") if code in STYLES)
        spans.append(f'<span style="{style}">{html.escape(text)}</span>' if style else html.escape(text))
    return f'<pre style="{FRAME}">{"".join(spans)}</pre>'

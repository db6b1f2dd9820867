"""What an index lists, through the simple API in JSON or in HTML."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from . import web

LINUX, ARM, WINDOWS = "linux-x86_64", "linux-aarch64", "windows-x86_64"
PLATFORM_TAGS = {LINUX: r"(many)?linux.*_x86_64", ARM: r"(many)?linux.*_aarch64", WINDOWS: "win_amd64"}
ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.5"


@dataclass(frozen=True)
class Link:
    url: str
    sha256: str
    requires_python: str
    yanked: bool
    uploaded: str = ""


@dataclass(frozen=True)
class Wheel:
    name: str
    version: Version
    platform: str
    tags: frozenset[Tag]
    requires_python: SpecifierSet
    link: Link


Releases = dict[Version, dict[str, list[Wheel]]]
"""By public version, oldest first, and then by platform."""
NameParser = Callable[[str], tuple[Version, frozenset[Tag]]]


class Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[dict[str, str | None]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.found.append(dict(attrs))


def html_links(text: str, base: str) -> Iterator[Link]:
    anchors = Anchors()
    anchors.feed(text)
    for anchor in anchors.found:
        url, fragment = urldefrag(urljoin(base, anchor.get("href") or ""))
        digest = fragment.partition("sha256=")[2]
        yield Link(url, digest, anchor.get("data-requires-python") or "", "data-yanked" in anchor)


def json_links(text: str, base: str) -> Iterator[Link]:
    for file in json.loads(text)["files"]:
        url, digest = urljoin(base, file["url"]), file.get("hashes", {}).get("sha256", "")
        day = (file.get("upload-time") or "")[:10]
        yield Link(url, digest, file.get("requires-python") or "", bool(file.get("yanked")), day)


def parse_source_name(name: str) -> tuple[Version, frozenset[Tag]]:
    """A source archive serves as a wheel for any Python 3 would."""
    return parse_sdist_filename(name)[1], frozenset({Tag("py3", "none", "any")})


def parse_wheel_name(name: str) -> tuple[Version, frozenset[Tag]]:
    _, version, _, tags = parse_wheel_filename(name)
    return version, tags


def wheel_at(link: Link, parse: NameParser) -> Wheel | None:
    """None for all but the files of final releases, not yanked, on the catalog's platforms."""
    address = urlsplit(link.url)
    name = unquote(address.path.rpartition("/")[2])
    try:
        version, tags = parse(name)
    except (InvalidWheelFilename, InvalidSdistFilename, InvalidVersion):
        return None
    if link.yanked or version.is_prerelease or address.scheme not in ("http", "https"):
        return None
    try:
        pythons = SpecifierSet(link.requires_python)
    except InvalidSpecifier:
        pythons = SpecifierSet()  # As pip does.
    for platform, pattern in PLATFORM_TAGS.items():
        if any(re.fullmatch(pattern, tag.platform) for tag in tags):
            return Wheel(name, version, platform, tags, pythons, link)
    pure = any(tag.platform == "any" for tag in tags)
    return Wheel(name, version, "any", tags, pythons, link) if pure else None


class Index:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.known: dict[str, Releases] = {}

    def links(self, page: str) -> list[Link]:
        with web.get(f"{self.url}/{page}/" if page else f"{self.url}/", {"Accept": ACCEPT}) as response:
            text, base = response.read().decode(errors="replace"), response.url
            parse = json_links if "json" in response.headers.get_content_type() else html_links
        try:
            return list(parse(text, base))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise web.Unreachable(f"{base}: not a listing") from error

    def releases(self, page: str) -> Releases:
        if page not in self.known:
            self.known[page] = self.files(page, parse_wheel_name)
        return self.known[page]

    def sources(self, page: str) -> Releases:
        return self.files(page, parse_source_name)

    def files(self, page: str, parse: NameParser) -> Releases:
        found: Releases = defaultdict(dict)
        wheels = (wheel_at(link, parse) for link in self.links(page))
        for wheel in sorted(filter(None, wheels), key=lambda wheel: wheel.name):
            found[Version(wheel.version.public)].setdefault(wheel.platform, []).append(wheel)
        return dict(sorted(found.items()))

"""HTTP, and a file on a server as a file that can seek."""

import contextlib
import http.client
import io
import shutil
import ssl
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

TIMEOUT_SECONDS = 60
LEAST_READ = 1 << 18
# Loading the certificates takes longer than most requests.
TLS = ssl.create_default_context()


class Unreachable(Exception):
    """A server gave no usable answer."""


class Absent(Unreachable):
    """A server answered that it has no such page."""


@contextlib.contextmanager
def get(url: str, headers: dict[str, str]) -> Iterator[http.client.HTTPResponse]:
    request = urllib.request.Request(url, headers={"User-Agent": "cuwhy-catalog"} | headers)
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS, context=TLS) as response:
            yield response
    except urllib.error.HTTPError as error:
        raise (Absent if error.code == 404 else Unreachable)(f"{url}: HTTP {error.code}") from error
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
        raise Unreachable(f"{url}: {getattr(error, 'reason', error)}") from error


class Ranges(io.RawIOBase):
    """Each read is one request."""

    def __init__(self, url: str, size: int) -> None:
        self.url, self.size, self.position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self.size - self.position)
        if count <= 0:
            return 0
        with get(self.url, {"Range": f"bytes={self.position}-{self.position + count - 1}"}) as response:
            data = response.read(count + 1)
        if len(data) != count:
            raise Unreachable(f"{self.url}: asked for {count} bytes and got {len(data)}")
        buffer[:count] = data
        self.position += count
        return count


@contextlib.contextmanager
def remote_file(url: str, scratch: Path) -> Iterator[IO[bytes]]:
    """Only a server without ranges costs a whole download, which is deleted afterwards."""
    with tempfile.TemporaryFile(dir=scratch) as whole:
        with get(url, {"Range": "bytes=0-0"}) as response:
            size = response.headers.get("Content-Range", "").rpartition("/")[2]
            if response.status != 206:
                shutil.copyfileobj(response, whole)
                if response.length:
                    raise Unreachable(f"{url}: the download stopped early")
            elif not size.isdecimal():
                raise Unreachable(f"{url}: a range of a file of unknown size")
        yield io.BufferedReader(Ranges(url, int(size)), LEAST_READ) if response.status == 206 else whole

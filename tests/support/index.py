"""A package index on loopback."""

import contextlib
import functools
import http.server
import threading


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class Index:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def publish(self, place, *packages):
        for package in packages:
            package.wheel(self.folder / place / package.name)


@contextlib.contextmanager
def serve(folder):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Index(folder, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()

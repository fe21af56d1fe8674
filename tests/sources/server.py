"""A server on loopback that answers each request as a test's script says."""

import hashlib
import random
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BODY = random.Random(0).randbytes(50_000)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def answer(body=BODY, status=200, headers=(), *, ranges=True, length=True, cut=None, stall=False):
    """One step of a script. `cut` sends only so many bytes, then closes or stalls."""

    def step(handler):
        sent, code, extra = body, status, dict(headers)
        if ranges and status == 200 and (wanted := handler.headers["Range"]):
            first = int(wanted.removeprefix("bytes=").rstrip("-"))
            sent, code = body[first:], 206 if first < len(body) else 416
            extra["Content-Range"] = f"bytes {first}-{len(body) - 1}/{len(body)}"
        if length:
            extra["Content-Length"] = len(sent)
        handler.send_response(code)
        for name, value in extra.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(sent[:cut])
        if stall:
            handler.server.closing.wait()

    return step


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        script, seen = self.server.script, self.server.seen
        seen.append(self.headers)
        with suppress(ConnectionError):
            script[min(len(seen), len(script)) - 1](self)

    def log_message(self, *_):
        pass


@contextmanager
def serving(*script):
    """Yield the server, with its `url` and the headers `seen`. The last step repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen, server.closing = script, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/data.bin"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

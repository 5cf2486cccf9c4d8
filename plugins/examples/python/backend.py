"""A fake cloud to test against: `backend.py [PORT]`. It prints its URL, and takes the token `not-a-secret`."""

import itertools
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# By ID, each thing's /SORT?tag=T.
THINGS: dict[int, str] = {}
IDS = itertools.count(1)


def thing(number: int) -> dict[str, object]:
    return {"id": number, "address": f"192.0.2.{number % 250 + 1}"}


class Cloud(BaseHTTPRequestHandler):
    def answer(self) -> tuple[int, str]:
        if self.path == "/":
            return 200, "".join(f"{place} {number}\n" for number, place in THINGS.copy().items())
        if self.headers["authorization"] != "Bearer not-a-secret":
            return 401, "the token is wrong"
        if self.command == "GET":
            return 200, json.dumps([thing(number) for number, place in THINGS.copy().items() if place == self.path])
        if self.command == "POST":
            number = next(IDS)
            THINGS[number] = self.path
            return 201, json.dumps(thing(number))
        return (200, "{}") if THINGS.pop(int(self.path.rsplit("/")[-1]), None) else (404, "no such thing")

    def serve(self) -> None:
        self.rfile.read(int(self.headers["content-length"] or 0))
        status, body = self.answer()
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST = do_DELETE = serve


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0), Cloud)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()

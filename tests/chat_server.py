"""A server on this machine that speaks OpenAI's chat protocol, and answers as a test tells it."""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


@dataclass
class Raw:
    status: int
    body: str = "{}"
    headers: dict = field(default_factory=dict)


def completion(content, ending="stop", **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **fields}, "finish_reason": ending}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}))


def in_turn(*answers):
    """The last one is repeated."""
    left = list(answers)
    return lambda _: left.pop(0) if left[1:] else left[0]


@contextmanager
def chat_server():
    """Its `answer` takes the last message, and gives a reply's text or a `Raw`."""
    site = SimpleNamespace(requests=[], answer=lambda text: text.replace("a", "ä").replace("e", "é"))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = body["messages"][-1]["content"]
            site.requests.append(
                SimpleNamespace(path=self.path, headers=self.headers, body=body, text=text, time=time.monotonic())
            )
            answer = answer if isinstance(answer := site.answer(text), Raw) else completion(answer)
            self.send_response(answer.status)
            for name, value in {"Content-Type": "application/json", **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body.encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):
            """A client that was stopped has closed its connection."""

    with Server(("127.0.0.1", 0), Handler) as listener:
        site.url = f"http://127.0.0.1:{listener.server_port}/v1"
        Thread(target=listener.serve_forever, args=[0.005], daemon=True).start()
        yield site
        listener.shutdown()

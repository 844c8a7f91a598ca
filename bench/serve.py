"""Measures `nmt serve` with one client and with many, and its memory over many requests.

Run `python -m bench.serve MODEL SOURCES`.
"""

import json
import random
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
from more_itertools import chunked, distribute
from tabulate import tabulate

from bench.harness import spread
from nmt.base.files import read_lines
from nmt.console.entry import run_command
from nmt.console.errors import NmtError

CLIENTS = 16


class LoadGenerator:
    """Sends requests to a server that has just been started, and measures it."""

    def __init__(self, process: "subprocess.Popen[str]", source: str, target: str) -> None:
        line = process.stderr.readline() if process.stderr else ""
        ready = re.search(r"127.0.0.1:\d+", line)
        if not ready:
            raise NmtError(f"The server did not start: {line}")
        self.address, self.server = ready[0], psutil.Process(process.pid)
        self._languages = {"source": source, "target": target}

    def run(self, texts: Sequence[str], clients: int) -> tuple[dict[str, bytes], float, float]:
        """Returns the answer to each text, the requests a second, and the server's CPU milliseconds for a request."""
        start, used = time.perf_counter(), sum(self.server.cpu_times()[:2])
        with ThreadPoolExecutor(clients) as pool:
            shares = list(pool.map(self._client, map(list, distribute(clients, texts))))
        seconds, used = time.perf_counter() - start, sum(self.server.cpu_times()[:2]) - used
        return dict(pair for share in shares for pair in share), len(texts) / seconds, 1000 * used / len(texts)

    def _client(self, texts: Sequence[str]) -> list[tuple[str, bytes]]:
        """Sends the texts one at a time over one connection, and returns each with its answer."""
        answers = []
        with closing(HTTPConnection(self.address, timeout=20)) as connection:
            for text in texts:
                body = json.dumps(self._languages | {"q": text}).encode()
                connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
                if (response := connection.getresponse()).status not in (200, 422):
                    raise NmtError(response.read().decode())
                answers.append((text, response.read()))
        return answers


def main(
    model: str,
    sources: Path,
    source: str = "en",
    target: str = "de",
    words: int = 12,
    texts: int = 160,
    runs: int = 3,
    requests: int = 10_000,
) -> None:
    """Print the server's speed on the sources of up to `words` words. Runs with one client and with many take turns."""
    short = list(dict.fromkeys(line for line in read_lines(sources) if len(line.split()) <= words))[:texts]
    command = [sys.executable, "-m", "nmt", "serve", model, "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            load = LoadGenerator(process, source, target)
            load.run(short[:CLIENTS], 1)
            rounds = [[load.run(short, clients) for clients in (1, CLIENTS)] for _ in range(runs)]
            rows, alone = [], rounds[0][0][0]
            for clients, results in zip((1, CLIENTS), zip(*rounds, strict=True), strict=True):
                answers, rates, costs = zip(*results, strict=True)
                differing = sum(run[text] != alone[text] for run in answers for text in short)
                rows.append((clients, spread(rates), spread(costs), differing))
            print(tabulate(rows, ("Clients", "Requests/s", "CPU ms a request", "Other than alone"), "pipe"))
            print(f"{len(short)} texts, {sum(b'translatedText' not in answer for answer in alone.values())} refused")
            _memory(load, short, requests)
        finally:
            process.send_signal(signal.SIGINT)


def _memory(load: LoadGenerator, short: Sequence[str], requests: int) -> None:
    """Prints the server's memory after every thousand requests.

    The texts nearly all differ, or a cache that grows would go unseen. One in ten has a placeholder.
    """
    draw, words, done = random.Random(1), re.findall(r"\b[a-z]+\b", " ".join(short)), 0
    texts = (" ".join(draw.choices(words, k=3)) + (f" [X{n}X]" if n % 10 == 0 else "") for n in range(requests))
    for part in chunked(texts, 1000):
        load.run(part, 4 * CLIENTS)
        done += len(part)
        print(f"{done:,} requests: {load.server.memory_info().rss / 2**20:.0f} MB", flush=True)


if __name__ == "__main__":
    run_command(main)

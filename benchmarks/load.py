"""Load `penblend serve` on loopback: beside a large request, with one client, and with 32."""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from runs import yelp_sources

CLIENTS, LARGE, PAUSE = 32, 256, 0.05

arguments = argparse.ArgumentParser(description=__doc__)
arguments.add_argument("data", type=Path, help="see benchmarks/README.md")
arguments.add_argument("model", type=Path, help="a model of yelp, or of any pairs")
arguments.add_argument("--to", default="positive")
args = arguments.parse_args()
texts = yelp_sources(args.data, dev=False)["positive"][: 15 * CLIENTS]


def client(address, own):
    answers = {}
    with closing(HTTPConnection(address, timeout=600)) as connection:
        for text in own:
            body = json.dumps({"texts": text.split("\n"), "to": args.to}).encode()
            connection.request("POST", "/rewrite", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answers[text] = response.status, response.read()
    return answers


def load(address, clients):
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        parts = list(pool.map(lambda k: client(address, texts[k::clients]), range(clients)))
    rate = len(texts) / (time.perf_counter() - started)
    answers = {text: answer for part in parts for text, answer in part.items()}
    statuses = Counter(status for status, _ in answers.values())
    print(json.dumps({"clients": clients, "requests/s": round(rate, 1), "statuses": statuses}))
    return rate, answers


def seconds(address, text):
    started = time.perf_counter()
    client(address, [text])
    return time.perf_counter() - started


def beside_a_large_request(address):
    """The same sentences as alone, one after another, for as long as the large one lasts."""
    with ThreadPoolExecutor(1) as pool:
        large, beside = pool.submit(seconds, address, "\n".join(texts[-LARGE:])), {}
        for text in texts[:-LARGE]:
            time.sleep(PAUSE)
            if large.done():
                break
            beside[text] = seconds(address, text)
    alone = [seconds(address, text) for text in beside]
    times = {"alone": alone, "beside": list(beside.values())}
    medians = {f"{name}, ms": round(1000 * median(own)) for name, own in times.items()}
    print(
        json.dumps(
            {"sentences": len(alone), **medians, "worst, ms": round(1000 * max(beside.values()))}
        )
    )


command = [sys.executable, "-m", "penblend", "serve", args.model, "--port=0"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    try:
        address = server.stderr.readline().strip().rpartition("//")[2]
        client(address, texts[:5])
        beside_a_large_request(address)
        (slow, alone), (fast, together) = load(address, 1), load(address, CLIENTS)
    finally:
        server.terminate()
different = sum(alone[text] != together[text] for text in alone)
print(json.dumps({"gain": round(fast / slow, 2), "answers that differ": different}))

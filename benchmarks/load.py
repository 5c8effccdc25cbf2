"""Load `penblend serve` from this process, on loopback: one client, and then 32."""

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

from runs import yelp_sources

CLIENTS = 32

arguments = argparse.ArgumentParser(description=__doc__)
arguments.add_argument("data", type=Path, help="see benchmarks/README.md")
arguments.add_argument("model", type=Path, help="a model of yelp")
args = arguments.parse_args()
texts = yelp_sources(args.data, dev=False)["positive"][: 15 * CLIENTS]


def client(address, own):
    answers = {}
    with closing(HTTPConnection(address, timeout=60)) as connection:
        for text in own:
            body = json.dumps({"texts": [text], "to": "positive"}).encode()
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


command = [sys.executable, "-m", "penblend", "serve", args.model, "--port=0"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    try:
        address = server.stderr.readline().strip().rpartition("//")[2]
        client(address, texts[:5])
        (slow, alone), (fast, together) = load(address, 1), load(address, CLIENTS)
    finally:
        server.terminate()
different = sum(alone[text] != together[text] for text in alone)
print(json.dumps({"gain": round(fast / slow, 2), "answers that differ": different}))

"""Print the CPU time and memory that each format takes, for a file and for one ten times as large.

Each file repeats the tests' samples, and a script stands in for the model. It needs Linux.
"""

import os
import re
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from marked_samples import DOCUMENTS
from scripted import rewrite_file, thorough
from zipped import zipped
from zipped_samples import SAMPLES, fixed

SENTENCES = 1000, 10_000


def rewritten(folder, suffix, copies):
    source = Path(folder, f"{copies}{suffix}")
    if suffix in SAMPLES:
        make, blocks, _ = SAMPLES[suffix]
        zipped(source, make(fixed("".join(blocks)) * copies))
    else:
        opening, blocks, closing = DOCUMENTS[suffix]
        text = fixed("\n\n".join([opening, *blocks * copies, closing]))
        source.write_text(re.sub("(?m)^@", "00:00:01.000 --> 00:00:02.000", text))
    return rewrite_file(source, source.with_stem(f"new-{copies}"), thorough(0))


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


for suffix in [".txt", ".md", ".mdx", ".html", ".tex", ".srt", ".vtt", *SAMPLES]:
    for sentences in SENTENCES:
        if os.fork():  # so that each has a peak of its own
            os.wait()
            continue
        with TemporaryDirectory() as folder:
            each = len(rewritten(folder, suffix, 2).given) / 2  # which also does the imports
            memory, start = peak(), time.process_time()
            job = rewritten(folder, suffix, round(sentences / each))
            seconds = time.process_time() - start
        print(f"{suffix}\t{len(job.given)}\t{seconds:.2f} s\t{peak() - memory:.1f} MB", flush=True)
        os._exit(0)

"""An application that uses the API, and saves its own global state from before and after.

It runs in a process of its own, so that first imports count too.
"""

import csv
import gc
import json
import logging
import os
import random
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse.linalg  # noqa: F401  scipy's own imports add warnings filters and a BLAS
import stand_in
from threadpoolctl import threadpool_info

NEW_PROCESS = ("os.fork", "os.posix_spawn", "os.exec", "os.system", "subprocess.Popen")
started = []


def state():
    loggers = [logging.getLogger(name) for name in ("", "callclass")]
    return {
        "processes started": list(started),
        "environment": dict(os.environ),
        "folder": str(Path.cwd()),
        "signals": [repr(signal.getsignal(number)) for number in signal.Signals],
        "blocked signals": sorted(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
        "numpy errors": np.geterr(),
        "numpy random": repr([np.random.get_state()[1].tolist(), np.random.get_state()[2:]]),
        "random": hash(random.getstate()),
        "BLAS threads": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "csv limit": csv.field_size_limit(),
        "warnings": list(map(repr, warnings.filters)),
        "logging": [(logger.level, len(logger.handlers)) for logger in loggers],
        "collector": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        "recursion limit": sys.getrecursionlimit(),
    }


def use_the_api(path, name, encoder):
    import callclass

    rows = [line.split("\t") for line in Path(path).read_text().splitlines()[1::3]]
    labels, texts = zip(*rows, strict=True)
    jobs = [{"encoder": encoder}]
    if name == "stand-in":
        stand_in.install(setattr)
        Path("classes.csv").write_text("term,cluster,membership\nbill,1,1\nremote,2,1\n")
        jobs += [
            {"unlabelled": [f"{text} please" for text in texts]},
            {"stem": "porter", "lemmatize": "en"},
            {"algorithm": "maxent", "parameters": {"iterations": 2}},  # a command would note this
            {"algorithm": "adaboost", "parameters": {"rounds": 2}},
            {"algorithm": "nearest", "term_classes": "classes.csv"},
        ]
    for keywords in jobs:
        callclass.train(texts, [None, *labels[1:]], **keywords).save("m")
        with ThreadPoolExecutor(8) as pool:
            assert len(list(pool.map(callclass.load("m").predict, texts[:40]))) == 40


if __name__ == "__main__":
    sys.addaudithook(lambda event, _: event.startswith(NEW_PROCESS) and started.append(event))
    before = state()
    use_the_api(*sys.argv[1:])
    Path("states.json").write_text(json.dumps([before, state()]))

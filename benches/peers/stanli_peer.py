"""Samples a Stan program with stanli. Given no request, says where stanli's library is."""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import stanli


def give_up_at(deadline: float) -> None:
    """Answers with no time once the process has used `deadline` CPU seconds."""
    while time.process_time() < deadline:
        time.sleep(0.2)
    print("null", flush=True)
    os._exit(0)


def sample(request: dict[str, Any]) -> float:
    """Writes the wanted columns by chain and draw as raw floats, and returns the CPU seconds."""
    seed, data = request["seed"], json.loads(request["data"])
    model = stanli.Model(stan_code=request["source"], data=data, fast_math=True, seed=seed)
    start = time.process_time()
    threading.Thread(target=give_up_at, args=[start + request["limit"]], daemon=True).start()
    fit = model.sample(seed=seed, metric=request["metric"], parallel_chains=1, refresh=0)
    seconds = time.process_time() - start
    draws = np.stack([fit.draws(name) for name in request["columns"]], axis=-1)
    draws.astype("<f8").tofile(request["output"])
    return seconds


if __name__ == "__main__":
    request = json.load(sys.stdin)
    library = next((Path(stanli.__file__).parent / "_bin").glob("*stanli.*"))
    print(json.dumps(sample(request) if request else str(library)))

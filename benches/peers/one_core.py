"""XLA sizes its thread pool by the cores that it may use, and no flag holds it to one."""

import os
import sys


def keep_to_one_core() -> None:
    """Call it before JAX first computes. It also spares JAX the cost of waking other threads."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

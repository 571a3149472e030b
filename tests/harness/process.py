"""Child processes that cannot outlive this one, and waiting for things to happen."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar, Union

T = TypeVar("T")

# Generous, because it is only ever spent by a test that fails.
TIMEOUT = 120.0

# The kernel sends the death signal when the parent *thread* ends, so one lasting thread starts all.
_parent_thread = ThreadPoolExecutor(max_workers=1)


def spawn(command: Sequence[Union[str, Path]], **options: Any) -> "subprocess.Popen[bytes]":
    """Like Popen, but the child is killed when this process ends, however it ends.

    The child gets a session of its own, so that Ctrl-C reaches us alone and we stop it in order.
    """
    words = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
    options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **options}
    return _parent_thread.submit(lambda: subprocess.Popen(words, **options)).result()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], Optional[T]], what: str = "a condition",
               timeout: float = TIMEOUT, longest_pause: float = 0.2) -> T:
    """Polls until `condition()` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = min(0.01, longest_pause)
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)

"""A daemon's /metrics and /healthz.

    metrics = Metrics(ziptail)       # sets metrics.listen, so before the start
    ziptail.start()
    assert metrics.value("gaps", "dim_t_zip") == 0
"""

from contextlib import closing
from http.client import HTTPConnection
from typing import Optional

from harness.process import TIMEOUT, free_port
from harness.product import Ziptail


class Metrics:
    def __init__(self, ziptail: Ziptail):
        self.port = free_port()
        ziptail.config["metrics"] = {"listen": f"127.0.0.1:{self.port}"}

    def get(self, path: str, method: str = "GET") -> tuple[int, str]:
        with closing(HTTPConnection("127.0.0.1", self.port, TIMEOUT)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def answers(self) -> bool:
        try:
            return self.get("/metrics")[0] == 200
        except ConnectionRefusedError:
            return False

    def series(self) -> dict[str, float]:
        """By name and labels, less the prefix."""
        lines = [line.rpartition(" ") for line in self.get("/metrics")[1].splitlines()]
        return {name.removeprefix("ziptail_"): float(value)
                for name, _, value in lines if not name.startswith("#")}

    def value(self, name: str, table: Optional[str] = None) -> float:
        return self.series()[f'{name}{{table="{table}"}}' if table else name]

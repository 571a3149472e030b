"""`transactions` and `diff`, read back."""

import json
from typing import Any

from harness.product import Ziptail


def _listed(ziptail: Ziptail, *words: str) -> list[Any]:
    printed = ziptail.run(*words, "--format", "jsonl").stdout
    return [json.loads(line) for line in printed.splitlines()]


def transactions(ziptail: Ziptail, *arguments: str) -> list[Any]:
    return _listed(ziptail, "transactions", *arguments)


def differences(ziptail: Ziptail, *arguments: str) -> list[Any]:
    return _listed(ziptail, "diff", *arguments)

"""Typed environment variables. An empty variable counts as unset."""

import os
import re
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def choice(name: str, choices: list[str], default: str) -> str:
    if (value := text(name, default).lower()) not in choices:
        raise ImproperlyConfigured(f"{name} is “{text(name)}”; it must be one of {', '.join(choices)}.")
    return value


def matching(name: str, pattern: str, description: str) -> str:
    if (value := text(name)) and not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} is “{value}”; it must be {description}.")
    return value


def flag(name: str, *, default: bool = False) -> bool:
    return _FLAGS[choice(name, list(_FLAGS), str(int(default)))]


def whole_number(name: str, default: int, *, minimum: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < minimum:
        raise ImproperlyConfigured(f"{name} is “{value}”; it must be a whole number, {minimum} or more.")
    return int(value)


def folder(name: str) -> Path | None:
    return Path(value).expanduser().resolve() if (value := text(name)) else None

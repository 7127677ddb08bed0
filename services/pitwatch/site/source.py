"""Where a camera's video comes from. A source never shows its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

SCHEMES = ("rtsp", "rtsps", "http", "https")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?(?=[/?]|$)")
_DOTTED_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d{1,5})?(/|$)")
# A login, a host's number, or a scheme with a slip after it. No message may repeat any of it.
_MISTYPED_ADDRESS = re.compile(
    r"^[^/\\]*:[^\\].*@|^\d+(\.\d+){3}[:/]|^\W*(rtsps?|https?)\W*[/\\]{2}|[/\\][^/\\]*[:：][^/\\]*@",
    re.IGNORECASE,
)
_ENCODED = re.compile(r"(?:[^%@/#?\s]|%[0-9A-Fa-f]{2})*")


@dataclass(frozen=True)
class Source:
    # A file's path, or a stream's scheme and host alone: some cameras have a password in the path.
    shown: str
    # For FFmpeg. There are two when a password may or may not be percent-encoded already.
    addresses: tuple[str, ...] = field(repr=False)
    path: Path | None = None

    def __str__(self) -> str:
        return self.shown


def file_source(path: Path) -> Source:
    # With the prefix, FFmpeg takes no colon in the name for a protocol.
    return Source(str(path), (f"file:{path.absolute()}",), path)


def is_address(text: str) -> bool:
    return "://" in text or text.lower().startswith(tuple(f"{name}:" for name in SCHEMES))


def parse_source(text: str, folder: Path = Path(), unset: str | None = None) -> Source:
    """A file, relative to the folder, or a URL. No error repeats any of a URL.

    `unset` stands in for a variable that is not in the environment.
    """
    text = expand_variables(text, unset)
    if not is_address(text):
        if _MISTYPED_ADDRESS.search(text):
            raise ValueError("a camera's address should start with rtsp://")
        if not text or "\0" in text:
            raise ValueError("should be a camera's address or a file's name")
        return file_source(folder / os.path.expanduser(text))  # noqa: PTH111 - keeps a name like ~x
    start = _SCHEME.match(text)
    if not start or start[1].lower() not in SCHEMES:
        raise ValueError(f"an address should start with {', '.join(f'{s}://' for s in SCHEMES)}")
    scheme = start[1].lower()
    login, place = _split_login(text[start.end() :])
    host = _HOST.match(place)
    if not host or int(host[1] or 0) > 65535:
        raise ValueError("an address should look like rtsp://user:password@host:554/path")
    logins = [f"{spelling}@" for spelling in _spellings(login)] if login else [""]
    place = quote(place, safe="/?&=:;@+,$%[]!*'()#")
    return Source(f"{scheme}://{host[0]}", tuple(f"{scheme}://{one}{place}" for one in logins))


def expand_variables(text: str, unset: str | None = None) -> str:
    return _VARIABLE.sub(lambda variable: _from_environment(variable[1], unset), text.strip())


def _from_environment(name: str, unset: str | None) -> str:
    value = os.environ.get(name, unset)
    if value is None:
        raise ValueError(f"the environment variable {name} is not set")
    return value.strip("\r\n")  # a secret kept in a file ends in a line break


def _split_login(rest: str) -> tuple[str, str]:
    """A password may hold any character, and a path may hold an @."""
    if _DOTTED_HOST.match(rest):
        return "", rest
    signs = [match.start() for match in re.finditer("@", rest)]
    before_a_host = [at for at in signs if _DOTTED_HOST.match(rest, at + 1)]
    at = (before_a_host or signs or [-1])[-1]
    return rest[: max(at, 0)], rest[at + 1 :]


def _spellings(login: str) -> list[str]:
    readings = [login]
    if _ENCODED.fullmatch(login) and "%" in login:
        readings.insert(0, unquote(login, errors="surrogateescape"))
    return [quote(reading, safe=":", errors="surrogateescape") for reading in readings]

"""What `--db` names: an SQLite file, or a PostgreSQL database.

It may hold a password, so no message quotes it. libpq's messages would, and so would those about
a host or a port that part of a password was taken for.
"""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from prefbandit import InvalidInput

_KEYWORDS = "|".join(option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults())
_SETTING = re.compile(rf"(^|[\s;'\"])({_KEYWORDS}|pwd)\s*=", re.IGNORECASE)
# Also one whose scheme is missing or has lost a slash.
_URL = re.compile(r"://|^postgres(ql)?:|^[^/\\:]{2,}:[^\\]*@")
_SCHEME = re.compile(r"^postgres(ql)?(\+psycopg)?://")
_URL_PASSWORD = re.compile(r"^(postgresql://[^:/?@]*:)(?![^@]*\?[^@]*=)([^@]*)@")
_UNUSABLE = (
    "db must be a file's path, a URL like postgresql://user@host/name, or settings like "
    '"host=db.example.org dbname=name"; a password\'s special characters are written like %40 in '
    "a URL, and between single quotes in settings"
)


def sqlite_path(db: str) -> Path | None:
    """The file that `db` names, or None if it is meant for another kind of database."""
    if not db.startswith(("sqlite:///", "/", "./")) and (_URL.search(db) or _SETTING.search(db)):
        if "://" not in db and os.path.isfile(db):  # noqa: PTH113 (Path raises on a long name)
            raise InvalidInput(
                "db looks like a connection to PostgreSQL, but a file here has that very name and "
                "may hold studies; rename the file, then give db its new name or the connection"
            )
        return None
    name = db.removeprefix("sqlite:///")
    if name in ("", ":memory:"):
        raise InvalidInput("db must be a file's path, so that answers outlive the server")
    return Path(name).expanduser().resolve()


def postgres_settings(db: str) -> dict[str, str]:
    """libpq's settings, from either form of its connection strings."""
    text = _SCHEME.sub("postgresql://", db.strip())
    # libpq would end a password at a slash, which generated ones often have.
    text = _URL_PASSWORD.sub(lambda url: f"{url[1]}{quote(unquote(url[2]), safe='')}@", text)
    try:
        settings = {key: str(value) for key, value in conninfo_to_dict(text).items()}
    except (psycopg.ProgrammingError, UnicodeError):
        raise InvalidInput(_UNUSABLE) from None
    others = " ".join(value for key, value in settings.items() if not key.endswith("password"))
    if (
        re.search(r"password\s*=", others, re.IGNORECASE)
        or re.search("[^,]@", settings.get("host", ""))
        or re.search("[^0-9,]", settings.get("port", ""))
        or (_SCHEME.match(text) and text.partition("?")[0].count("@") > 1)
    ):
        raise InvalidInput(_UNUSABLE)
    return settings

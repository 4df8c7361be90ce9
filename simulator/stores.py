"""Paths in an S3 object store, which behave enough like `Path` that runs can live in either.

An object is written whole or not at all, and is safe once its request returns. So there is nothing
to stage or to flush. A folder exists for as long as there is an object in it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple, Self

from simulator.errors import BadInputError, SchokolyError

if TYPE_CHECKING:
    from obstore import ObjectMeta, PutMode
    from obstore.store import S3Store

#: A request that fails is tried again for about this long.
RETRY_SECONDS = 20.0

#: One slash is enough, because `Path` turns s3://games into s3:/games.
_URL = re.compile(r"\s*s3://?([^/]*)(.*)", re.IGNORECASE | re.DOTALL)
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
#: Any one of these sets of variables gives the client its keys.
_SOURCES_OF_KEYS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
)

Content = bytes | bytearray | memoryview


class ChangedError(SchokolyError):
    """An object was not replaced, because another writer had come first."""


class Status(NamedTuple):
    """The part of `os.stat_result` that an object has, and the tag of its content."""

    st_size: int
    st_mtime: float
    version: str


@dataclass(frozen=True, order=True)
class StorePath:
    """`s3://BUCKET/KEY`. A missing object is a FileNotFoundError, and any other failure a
    SchokolyError of one line.
    """

    bucket: str
    key: str = ""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Return None unless the text is an S3 URL."""
        if not (found := _URL.fullmatch(text)):
            return None
        bucket, names = found[1], [name for name in found[2].split("/") if name]
        if "@" in text.partition("?")[0] and not re.fullmatch(r"[\w.-]+", bucket):
            raise BadInputError("an s3:// URL takes no keys; they go in the AWS_* variables")
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
            raise BadInputError(f"{text} has no bucket's name; write s3://BUCKET/PATH")
        if {".", ".."} & set(names) or not text.isprintable():
            raise BadInputError(f"{text!r} is no path in a bucket")
        return cls(bucket, "/".join(names))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> "StorePath":
        return StorePath(self.bucket, str(PurePosixPath(self.key, name)))

    @property
    def parts(self) -> tuple[str, ...]:
        return ("s3:/", self.bucket, *filter(None, self.key.split("/")))

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def parent(self) -> "StorePath":
        return StorePath(self.bucket, self.key.rpartition("/")[0])

    def absolute(self) -> Self:
        return self

    resolve = absolute

    def stat(self) -> Status:
        with self._request() as bucket:
            return bucket.note(bucket.client.head(self.key))

    def is_file(self) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.key and self.stat())
        return False

    def is_dir(self) -> bool:
        return not self.key or any(self.listing())

    def exists(self) -> bool:
        return self.is_dir() or self.is_file()

    def listing(self) -> tuple[list[str], list[str]]:
        """Return the names of the folders in this one, and those of the files."""
        with self._request() as bucket:
            found = bucket.client.list_with_delimiter(self.key)
            # Some tools mark a folder by an object of its name.
            files = [meta for meta in found["objects"] if meta["path"] != self.key]
            for meta in files:
                bucket.note(meta)
        keys = (found["common_prefixes"], [meta["path"] for meta in files])
        folders, names = ([key.rpartition("/")[2] for key in each] for each in keys)
        return folders, names

    def iterdir(self) -> list["StorePath"]:
        return [self / name for names in self.listing() for name in names]

    def read_bytes(self) -> bytes:
        return self.read_version()[0]

    def read_version(self) -> tuple[bytes, str]:
        with self._request() as bucket:
            answer = bucket.client.get(self.key)
            version = bucket.note(answer.meta).version
            return bytes(answer.bytes()), version

    def write_bytes(self, content: Content) -> None:
        self._put(content, "overwrite")

    def replace_version(self, content: Content, version: str | None) -> None:
        """Write only if the object has that version, or for None is absent. Else ChangedError."""
        self._put(content, {"e_tag": version} if version else "create")

    def _put(self, content: Content, mode: "PutMode") -> None:
        with self._request() as bucket:
            bucket.known.pop(self.key, None)
            bucket.client.put(self.key, bytes(content), mode=mode, use_multipart=False)

    def unlink(self, missing_ok: bool = True) -> None:
        """A store does not tell whether the object was there."""
        with suppress(FileNotFoundError), self._request() as bucket:
            bucket.known.pop(self.key, None)
            bucket.client.delete(self.key)

    def last_seen(self) -> Status:
        """Return the status in the latest listing or reading, and ask only if there was none."""
        return _bucket(self.bucket, _settings()).known.get(self.key) or self.stat()

    @contextmanager
    def _request(self) -> Iterator["_Bucket"]:
        from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

        try:
            yield _bucket(self.bucket, _settings())
        except (AlreadyExistsError, PreconditionError):
            raise ChangedError(f"another command has written {self}") from None
        except (BaseError, FileNotFoundError) as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Exception:
        """Put the client's error into one line. Its own text is long, and may quote a key."""
        text = str(error)
        code = found[1] if (found := re.search(r"<Code>(\w+)</Code>", text)) else ""
        status = found[1] if (found := re.search(r"status code: (\d+ [A-Za-z ]+)", text)) else ""
        if code == "NoSuchBucket":
            return BadInputError(
                f"there is no bucket {self.bucket!r} at {store_name()}; make it first"
            )
        if isinstance(error, FileNotFoundError):
            return FileNotFoundError(2, "No such object", str(self))
        if status.startswith("30") or "redirect" in text or code == "AuthorizationHeaderMalformed":
            return BadInputError(f"the bucket {self.bucket!r} is in another region; set AWS_REGION")
        if status.startswith(("401", "403")) or "Token" in code:
            return BadInputError(
                f"{store_name()} refuses access to {self} ({code or status}); "
                "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        cause = f"answers {code or status}" if status else "does not answer"
        return SchokolyError(f"cannot reach {self}: {store_name()} {cause}")


class _Bucket(NamedTuple):
    client: "S3Store"
    #: By key, so that a listing saves a request for each file in it.
    known: dict[str, Status]

    def note(self, meta: "ObjectMeta") -> Status:
        changed = meta["last_modified"].timestamp()
        status = Status(meta["size"], changed, meta["e_tag"] or str(changed))
        self.known[meta["path"]] = status
        return status


def _settings() -> tuple[object, ...]:
    """All that a client depends on. A fork must not use its parent's connections."""
    return os.getpid(), RETRY_SECONDS, *(v for v in os.environ.items() if v[0].startswith("AWS_"))


@cache
def _bucket(name: str, _: tuple[object, ...]) -> _Bucket:
    from obstore.exceptions import BaseError
    from obstore.store import S3Store

    _check_variables(name)
    seconds = timedelta(seconds=RETRY_SECONDS)
    try:
        client = S3Store(
            name,
            client_options={"allow_http": True, "timeout": "300s", "read_timeout": 1.5 * seconds},
            retry_config={
                "retry_timeout": seconds,
                "max_retries": 100,
                "backoff": {"max_backoff": seconds / 4},
            },
        )
    except BaseError as error:
        cause = str(error).splitlines()[0].removeprefix("Generic S3 error: ")
        raise BadInputError(f"the AWS_* variables do not set up s3://{name}: {cause}") from None
    return _Bucket(client, {})


def _check_variables(bucket: str) -> None:
    """Refuse what would make the client panic, or ask the cloud's metadata service unbidden."""
    given = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    for name, value in given.items():
        if name in _ENDPOINTS and not re.fullmatch(r"https?://[\w\[][!-~]*", value, re.ASCII):
            raise BadInputError(f"{name} must be an address such as https://store.example")
        if re.search("_KEY|_TOKEN$|_REGION", name) and not re.fullmatch("[!-~]*", value):
            raise BadInputError(f"{name} holds a space, a line break or another stray character")
    needs_none = given.get("AWS_SKIP_SIGNATURE", "").lower() == "true"
    may_ask = given.get("AWS_EC2_METADATA_DISABLED", "").lower() == "false"
    has_keys = any(all(map(given.get, names.split())) for names in _SOURCES_OF_KEYS)
    if not (has_keys or needs_none or may_ask):
        raise BadInputError(
            f"s3://{bucket} needs keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_EC2_METADATA_DISABLED=false to use an EC2 machine's own role"
        )


def store_name() -> str:
    """Name the store, without any user or password in its address."""
    address = next(filter(None, map(os.environ.get, _ENDPOINTS)), "Amazon S3")
    return re.sub(r"//.*@", "//", address)

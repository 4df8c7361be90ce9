"""Writes a run's folder, so that a kill or a power cut at any moment leaves a readable run.

Every file is written under `.staging`, flushed to the disk, and then renamed into place. A part's
moves go first, and its scores are the commit. In an object store, one request does all three.
"""

import io
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from simulator.errors import BadInputError
from simulator.files import check_utf_8, flush
from simulator.locations import Location, append_to, files_under, remove_folder, size_of
from simulator.records.labels import variant_labels
from simulator.records.locks import LOCK, Lock, acquire_lock
from simulator.records.logs import LOGS, MAX_LOG_BYTES
from simulator.records.manifest import MANIFEST, Manifest
from simulator.records.parquet import SCHEMAS, PartFile
from simulator.records.parts import BOTS, EMPTY, RULES, Part, Span, spans_in
from simulator.records.seals import is_intact_file
from simulator.records.variants import VARIANTS, variants_table
from simulator.stores import Content

_STAGING = ".staging"
#: A store takes far longer to answer than a disk, so this many parts may be on their way to it.
_UPLOADS = 16


class RunWriter:
    """The only writer of a run's folder. It holds the folder's lock until it is closed."""

    def __init__(self, path: Location, manifest: Manifest, lock: Lock) -> None:
        self.path = path
        self.manifest = manifest
        self._lock = lock
        self._staging = path / _STAGING
        self._uploader = ThreadPoolExecutor(_UPLOADS)
        self._uploads: deque[Future[None]] = deque()

    @classmethod
    def create(
        cls,
        path: Location,
        manifest: Manifest,
        save_copies: Callable[[Location], None] | None = None,
    ) -> Self:
        """Begin a run in a new or empty folder. `save_copies` puts users' files into it."""
        check_unused(path)
        writer = cls(path, manifest, acquire_lock(path))
        try:
            check_unused(path)  # again, now that nobody else can begin here
            writer._begin(save_copies)
        except BaseException:
            writer._lock.release()
            raise
        return writer

    @classmethod
    def reopen(cls, path: Location) -> Self:
        """Take over an existing run, without changing it yet."""
        Manifest.read(path)  # leave no lock in a folder that is not a run
        lock = acquire_lock(path)
        return cls(path, Manifest.read(path), lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._uploader.shutdown()
        if isinstance(self._staging, Path):
            remove_folder(self._staging)
        self._lock.release()

    def save_manifest(self) -> None:
        self.save_file(MANIFEST, self.manifest.to_bytes())

    def save_file(self, name: str, content: Content) -> None:
        self._put(self.path / name, content)
        self._flush(self.path)

    def discard(self) -> None:
        """Remove a run that holds no games. Any other file in its folder stays."""
        for folder in (BOTS, RULES, _STAGING, *SCHEMAS):
            remove_folder(self.path / folder)
        with suppress(OSError):
            for file in (VARIANTS, MANIFEST, LOCK):
                (self.path / file).unlink(missing_ok=True)

    def commit(self, span: Span, files: Mapping[str, Content], *, wait: bool = True) -> Part:
        """Put a part's finished files, given by table, into place.

        Without `wait`, a part for a store may still be on its way, until `flush`.
        """
        paths = {table: self.path / table / span.file_name for table in self.manifest.tables}

        def put_files() -> None:
            for table, path in paths.items():
                self._put(path, files[table])
                if table == "moves":
                    # Otherwise a power cut could keep the scores and lose their moves.
                    self._flush(path.parent)

        if wait or isinstance(self.path, Path):
            self._wait_for_uploads()
            put_files()
        else:
            self._wait_for_uploads(leaving=_UPLOADS - 1)
            self._uploads.append(self._uploader.submit(put_files))
        return Part(*span, paths["scores"], paths.get("moves"))

    def commit_tables(self, span: Span, tables: Mapping[str, pa.Table]) -> Part:
        """Encode and commit rows that have the table's columns, in any order."""
        files = {}
        for table in self.manifest.tables:
            absent = self.manifest.absent_columns(table)
            file, schema = PartFile(), pa.schema(f for f in SCHEMAS[table] if f.name not in absent)
            file.add(tables[table].select(schema.names).cast(schema))
            files[table] = file.finish(self.manifest.seed, span)
        return self.commit(span, files)

    def add_logs(self, texts: Mapping[str, bytes]) -> bool:
        """Append to files in `logs/`, as far as the limit allows. Returns whether all was kept."""
        with self._lock.writing():
            logs = files_under(self.path / LOGS)
            room = MAX_LOG_BYTES - sum(map(size_of, logs.values()))
            for name, data in texts.items():
                if room > 0:
                    append_to(self.path / LOGS / name, data[:room])
                room -= len(data)
        return room >= 0

    def remove(self, span: Span) -> None:
        with self._lock.writing():
            with suppress(FileNotFoundError):
                (self.path / "scores" / span.file_name).unlink()
                self.flush()  # as in `commit`: never scores without their moves
            (self.path / "moves" / span.file_name).unlink(missing_ok=True)

    def split(self, span: Span, at: int) -> list[Span]:
        """Replace a part with two, of which the second begins with deal `at`."""
        variant, deals = span
        halves = [Span(variant, range(deals.start, at)), Span(variant, range(at, deals.stop))]
        first_id = self.manifest.variants[variant].game_ids(halves[1].deals).start
        before, after = {}, {}
        for table in self.manifest.tables:
            content = (self.path / table / span.file_name).read_bytes()
            rows = pq.ParquetFile(pa.BufferReader(content)).read()
            row = rows["game_id"].to_numpy().searchsorted(first_id)
            before[table], after[table] = rows.slice(0, row), rows.slice(row)
        self.remove(span)  # first, since a gap is played again but an overlap would double rows
        for half, tables in zip(halves, (before, after), strict=True):
            self.commit_tables(half, tables)
        return halves

    def intact_spans(self) -> list[Span]:
        """List the parts whose files are as they were written, even if run.json lacks their deals.

        Raises BadInputError if the whole folder was written under another seed.
        """
        spans = spans_in(self.path / "scores")
        with ThreadPoolExecutor(4) as threads:
            intact = list(compress(spans, threads.map(self._is_intact, spans)))
        if spans and not (intact or any(self._is_intact(s, ["scores"]) for s in (EMPTY, *spans))):
            raise BadInputError(
                f"cannot resume: no file in {self.path / 'scores'} was written with the seed in "
                f"{MANIFEST}; put the run's own {MANIFEST} back, or remove the files"
            )
        return intact

    def repair(self, intact: list[Span]) -> None:
        """Remove the files of all other parts, and restore the files that hold no games."""
        keep = set(intact)
        for table in self.manifest.tables:
            for span in spans_in(self.path / table):
                if span not in keep:
                    self.remove(span)
        self.write_fixed_files()

    def flush(self) -> None:
        """Make sure that every part committed so far would survive a power cut."""
        self._wait_for_uploads()
        self._flush(self.path / "scores")

    def _wait_for_uploads(self, leaving: int = 0) -> None:
        while len(self._uploads) > leaving:
            self._uploads[0].result()
            self._uploads.popleft()  # only now, as Ctrl-C may cut the wait short

    def _begin(self, save_copies: Callable[[Location], None] | None) -> None:
        # If this is cut short, the staged run.json tells `check_unused` that the rest is ours.
        staged = self._staging / MANIFEST
        self._put(staged, self.manifest.to_bytes())
        with self._lock.writing():
            for folder in (BOTS, RULES, *SCHEMAS):
                remove_folder(self.path / folder)
            if save_copies:
                save_copies(self.path)
            self.write_fixed_files()
            self.save_manifest()
            staged.unlink()

    def write_fixed_files(self) -> None:
        """Write the empty part and `variants.parquet`, unless they are already right."""
        if not self._is_intact(EMPTY):
            self.commit_tables(EMPTY, {t: pa.Table.from_batches([], SCHEMAS[t]) for t in SCHEMAS})
        variants = io.BytesIO()
        labels = variant_labels(self.manifest.variants, self.manifest.house_rules)
        variants_table(self.manifest.variants, labels, self.manifest.house_rules).write_parquet(
            variants
        )
        path = self.path / VARIANTS
        if not path.is_file() or path.read_bytes() != variants.getvalue():
            self._put(path, variants.getvalue())

    def _is_intact(self, span: Span, tables: Sequence[str] = ()) -> bool:
        paths = (self.path / table / span.file_name for table in tables or self.manifest.tables)
        return all(is_intact_file(self.manifest.seed, span, path, to_read=False) for path in paths)

    def _put(self, path: Location, content: Content) -> None:
        with self._lock.writing():
            if not isinstance(path, Path):
                path.write_bytes(content)
                return
            staged = Path(str(self._staging), "next")
            for folder in (staged.parent, path.parent):
                folder.mkdir(exist_ok=True)
            try:
                staged.write_bytes(content)
                flush(staged)
            except OSError:
                staged.unlink(missing_ok=True)  # on a full disk, run.json needs the room
                raise
            staged.replace(path)

    def _flush(self, path: Location) -> None:
        with self._lock.writing():
            flush(path)


def check_unused(path: Location) -> None:
    """Raise BadInputError unless a new run can begin in `path` without overwriting anything."""
    check_utf_8(str(path.absolute()))
    try:
        names = {entry.name for entry in path.iterdir()}
    except FileNotFoundError:
        return
    except OSError as error:
        raise BadInputError(f"cannot write a run to {path}: {error.strerror}") from None
    if MANIFEST in names:
        raise BadInputError(
            f"{path} already holds a run; choose another --out, or finish that run with --resume"
        )
    ours = {LOCK, _STAGING}
    if (path / _STAGING / MANIFEST).exists():
        ours |= {BOTS, RULES, VARIANTS, *SCHEMAS}
    if others := names - ours:
        raise BadInputError(f"{path} already holds {min(others)!r}; choose a new or empty --out")

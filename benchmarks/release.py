"""The source of release 0.1.0, from this repository's history, to be measured beside today's."""

import compileall
import contextlib
import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

RELEASE = "c3032f0"
ROOT = Path(__file__).parents[1]


@contextlib.contextmanager
def source_of(commit):
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
        yield Path(folder)


def importing_from(source):
    """Code that makes a process, and those that it starts, import from this folder of source."""
    compileall.compile_dir(source / "simulator", quiet=1)  # as pip does, so that it is not timed
    return f"import os, sys; os.environ['PYTHONPATH'] = sys.path[0] = {str(source)!r}; "

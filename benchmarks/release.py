"""The source of release 0.1.0, from this repository's history, to be measured beside today's."""

import compileall
import contextlib
import io
import subprocess
import sys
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


def command_in(source):
    """The words that start `schokoly` from this folder of source, with this interpreter."""
    compileall.compile_dir(source / "simulator", quiet=1)  # as pip does, so that it is not timed
    # Without -P, a clone that is the working folder would be found first.
    return ["env", f"PYTHONPATH={source}", sys.executable, "-P", "-m", "simulator"]

"""The command line as release 0.1.0 had it, to be timed beside today's."""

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


def command_in(source):
    """The words that start `schokoly` from this folder of source, with this interpreter."""
    # Without -P, a clone that is the working folder would be found first.
    return ["env", f"PYTHONPATH={source}", sys.executable, "-P", "-m", "simulator"]


@contextlib.contextmanager
def commands():
    """The words that start today's `schokoly`, and those that start the release's."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
        for source in (ROOT, folder):  # as pip does, so that neither is timed making bytecode
            compileall.compile_dir(Path(source, "simulator"), quiet=1)
        yield command_in(ROOT), command_in(folder)

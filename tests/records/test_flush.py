"""A flush reaches the disk on macOS too."""

import fcntl
from unittest import mock

from simulator.files import flush


def test_the_drives_cache_is_flushed_where_the_system_can(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    with mock.patch("fcntl.fcntl") as control, mock.patch("os.fsync") as fsync:
        flush(tmp_path)
        assert control.call_args.args[1] == 51 and not fsync.called
        control.side_effect = OSError
        flush(tmp_path)
        assert fsync.called

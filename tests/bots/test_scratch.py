import os

from simulator.scratch import ScratchFolder


def test_only_old_folders_that_nobody_holds_are_removed(tmp_path):
    held = ScratchFolder("ours-", str(tmp_path))
    for name in ("ours-abandoned", "ours-new", "theirs"):
        (tmp_path / name).mkdir()
    for old in (held.path, tmp_path / "ours-abandoned", tmp_path / "theirs"):
        os.utime(old, (0, 0))
    ScratchFolder("ours-", str(tmp_path)).remove()
    assert {path.name for path in tmp_path.iterdir()} == {held.path.name, "ours-new", "theirs"}

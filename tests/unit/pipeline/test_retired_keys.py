"""An upgrade takes the keys that no longer exist out of params.yaml, and nothing else."""

from nmt.base import params
from nmt.pipeline.folders.retired_keys import remove_retired_keys

OLD = """\
train: {processes: 2}  # two GPUs
decode: {processes: 2, search: beam}
synthetic:
  back: {by: backward, processes: 4}
"""


def test_only_translating_loses_its_processes(tmp_path):
    (path := tmp_path / "params.yaml").write_text(OLD)
    remove_retired_keys(path)
    left = {"train": {"processes": 2}, "decode": {"search": "beam"}, "synthetic": {"back": {"by": "backward"}}}
    assert params.load_all(path) == left
    assert "# two GPUs" in path.read_text()


def test_a_file_without_them_keeps_its_bytes(tmp_path):
    (path := tmp_path / "params.yaml").write_text(text := "decode:    {search:   beam}\n")
    remove_retired_keys(path)
    assert path.read_text() == text

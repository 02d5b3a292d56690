import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymleague import InputError
from gymleague.storage import Format, read_tree, remove_scratch, replacing, write_tree

FORM = Format("toy")
TREE = {"rate": 0.25, "rows": [np.arange(6.0).reshape(2, 3), np.zeros((0, 2)), np.array(True)]}


@given(share=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_changes_nothing(tmp_path_factory, share, bit):
    write_tree(file := tmp_path_factory.getbasetemp() / "flipped.safetensors", FORM, TREE)
    data = bytearray(file.read_bytes())
    data[int(share * len(data))] ^= 1 << bit
    file.write_bytes(data)
    try:
        content = read_tree(file, FORM)
    except InputError as error:
        assert file.name in str(error)
    else:
        np.testing.assert_equal({key: content[key] for key in TREE}, TREE)


@pytest.mark.parametrize(
    ("old", "new"), [(b"0.25", b"0.75"), (b"[2,3]", b"[3,2]"), (np.float64(5).tobytes(), bytes(8))]
)
def test_the_checksum_covers_metadata_shapes_and_data(tmp_path, old, new):
    write_tree(file := tmp_path / "tree.safetensors", FORM, TREE)
    np.testing.assert_equal(read_tree(file, FORM), TREE)
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(InputError, match="checksum does not match"):
        read_tree(file, FORM)


def test_only_the_scratch_of_an_unfinished_write_is_removed(tmp_path):
    (live := tmp_path / "live").mkdir()
    theirs = dict.fromkeys((".notes.partial", ".tmpA1b2C3", "file"), "whole")
    for name, text in theirs.items():
        (live / name).write_text(text)
    with replacing(live / "file") as scratch:
        scratch.write_text("half")
        scratch.with_name(".tmpD4e5F6").touch()  # As safetensors does.
        killed = shutil.copytree(live, tmp_path / "killed")
    remove_scratch(killed)
    assert {file.name: file.read_text() for file in killed.iterdir()} == theirs
    assert {file.name: file.read_text() for file in live.iterdir()} == theirs | {"file": "half"}

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from steadycell import records
from steadycell.context import Context, fingerprint
from steadycell.files import atomic_path


@records.record
class Everything:
    values: dict
    table: pd.DataFrame
    matrix: sparse.csc_array


def test_a_record_comes_back_as_it_was_saved(tmp_path):
    values = {3: [1.5, None, ("a", True)], "names": np.array(["µ", "=x"], object), "far": np.inf}
    table = pd.DataFrame({"kind": pd.Categorical(["b", "a"]), "n": [1, 2]}, index=["x", "y"])
    matrix = sparse.random_array((5, 4), density=0.5, format="csc", rng=0)
    records.save(Everything(values, table, matrix), tmp_path / "saved.npz")
    loaded = records.load(tmp_path / "saved.npz")
    np.testing.assert_equal(loaded.values, values)
    pd.testing.assert_frame_equal(loaded.table, table)
    assert loaded.matrix.format == "csc" and (loaded.matrix != matrix).nnz == 0


def test_a_pickle_is_never_loaded(tmp_path):
    tree = np.frombuffer(b'{"version": 1, "value": ["array", "0"]}', np.uint8)
    np.savez(tmp_path / "saved.npz", tree=tree, **{"0": np.array([{}], object)})
    with pytest.raises(ValueError, match="allow_pickle"):
        records.load(tmp_path / "saved.npz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_cached_value_is_computed_once_for_its_content(tmp_path, on_disk):
    context, calls = Context(tmp_path if on_disk else None), []

    def doubled(values):
        def compute():
            calls.append(values)
            return 2 * values

        return context.cached(f"doubled{on_disk}", (values,), compute).tolist()

    assert doubled(np.arange(3)) == doubled(np.arange(3)) == [0, 2, 4]
    assert doubled(np.arange(1, 4)) == [2, 4, 6]
    assert len(calls) == 2


def test_fingerprints_tell_apart_values_with_the_same_bytes():
    zeros = [np.zeros(4, np.int32), np.zeros((2, 2), np.int32), np.zeros(4, np.float32)]
    assert len({fingerprint(value) for value in zeros}) == 3
    assert fingerprint("ab", "c") != fingerprint("a", "bc")

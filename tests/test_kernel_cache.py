"""Machine code is kept on disk where that can be done, and is never needed from there."""

import pytest

from stream.accel.compiled import kernel


def doubled(number):
    return 2 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache" / "kernels"))
    return tmp_path / "cache" / "kernels"


def test_a_kernel_runs_where_nothing_can_be_written(folder):
    folder.parent.touch()  # Even root cannot make a folder inside a file.
    assert kernel(doubled)(21) == 42


def test_a_kernel_is_compiled_once_and_again_if_its_file_is_cut_short(folder):
    def compilations():
        compiled = kernel(doubled)
        assert compiled(21) == 42
        return sum(compiled.stats.cache_misses.values())

    assert [compilations(), compilations()] == [1, 0]
    [file] = folder.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert [compilations(), compilations()] == [1, 0]

"""An archive that unpacks too large is refused before it fills the disk."""

import gzip
import random
import threading
import zipfile

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError
from birdplay.importing import unpacking
from birdplay.importing.unpacking import Scratch

MIB = 1 << 20


def stating(path, **sizes):
    """A zip file that states these sizes, in MiB, for its members."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, size in sizes.items():
            archive.writestr(name.replace("_", "."), bytes(size << 13))
            archive.infolist()[-1].file_size = size * MIB
    return path


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Scratch(tmp_path / "scratch")


def unpacked(tmp_path):
    return sum(path.stat().st_size for path in tmp_path.glob("scratch/*/**/*") if path.is_file())


def test_a_zip_is_refused_by_the_sizes_that_it_states(scratch, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a\.zip, b\.sql: .* limit of 2,048 MiB"):
        scratch.unzipped(stating(tmp_path / "a.zip", a_txt=1, b_sql=2049))
    monkeypatch.setattr(unpacking, "MAX_PACKING_RATIO", 100)
    with pytest.raises(InputError, match="over 512 MiB and over 100 times its own size"):
        scratch.unzipped(stating(tmp_path / "a.zip", a_csv=513))
    monkeypatch.setattr(unpacking, "MAX_ARCHIVE_BYTES", 3 * MIB)
    with pytest.raises(InputError, match="over 3 MiB"):
        scratch.unzipped(stating(tmp_path / "a.zip", a_csv=2, b_csv=2))
    monkeypatch.setattr(unpacking, "MAX_ARCHIVE_FILES", 1)
    with pytest.raises(InputError, match="over 1 files"):
        scratch.unzipped(stating(tmp_path / "a.zip", a_csv=0, b_csv=0))
    assert not unpacked(tmp_path)


def test_a_zip_that_understates_its_size_gets_no_further(scratch, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.sql", bytes(8 * MIB))
        archive.infolist()[0].file_size = 10
    with pytest.raises(InputError, match="cannot be unpacked"):
        scratch.unzipped(tmp_path / "a.zip")
    assert unpacked(tmp_path) <= 10


def test_a_gzip_file_is_refused_before_any_of_it_is_written(scratch, tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNQUESTIONED_BYTES", 2 * MIB)
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(MIB)) * 8)
    with pytest.raises(InputError, match="times its own size"):
        scratch.plain_dump(tmp_path / "a.gz")
    monkeypatch.setattr(unpacking, "MAX_DUMP_BYTES", MIB)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        scratch.plain_dump(tmp_path / "a.gz")
    assert not unpacked(tmp_path)


def test_the_archives_of_one_import_share_the_limit(scratch, tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_ARCHIVE_BYTES", MIB)
    (tmp_path / "a.gz").write_bytes(gzip.compress(random.Random(0).randbytes(600_000), 1))
    scratch.plain_dump(tmp_path / "a.gz")
    with pytest.raises(InputError, match="over 1 MiB"):
        scratch.plain_dump(tmp_path / "a.gz")


def test_unpacking_can_be_cancelled(tmp_path):
    (cancel := threading.Event()).set()
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"SELECT 1"))
    with pytest.raises(CancelledError):
        Scratch(tmp_path, cancel).plain_dump(tmp_path / "a.gz")
    with pytest.raises(CancelledError):
        Scratch(tmp_path, cancel).unzipped(stating(tmp_path / "a.zip", a_csv=0))

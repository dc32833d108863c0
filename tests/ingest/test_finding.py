import os
import shutil

import pytest

from saccade.ingest import find_recordings, open_scene
from tests.ingest.reading import refusal


def touch(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text("r 0\n")
    return [folder / file for file in files]


def found(*paths):
    return [name for name, _ in find_recordings(paths)]


def test_a_folder_gives_each_recording_once_in_natural_order(tmp_path):
    touch(tmp_path, "10.hea", "10.dat", "10.atr", "9.hea", "b.EDF", "a.csv", "day 2/1.npy")
    touch(tmp_path, "RECORDS", "README.txt", "SHA256SUMS.txt", ".x.csv", ".git/y.csv", "z.pdf")
    assert found(tmp_path) == ["9", "10", "a", "b", "1"]


def test_only_paperwork_without_samples_is_left_out(tmp_path):
    for name in ("records-001.csv", "Records 2024.csv", "license.tsv", "RECORDS.txt"):
        (tmp_path / name).write_text("512\n" * 100)
    touch(tmp_path, "README-fr.txt", "LICENSE-2.0.txt", "records 3.edf")
    assert found(tmp_path) == ["license", "records 3", "Records 2024", "records-001"]


def test_linked_folders_are_followed_once_and_never_upwards(tmp_path):
    touch(tmp_path, "cohort/a.csv", "archive/b.csv", "private/c.csv")
    for name, target in {"one": "../archive", "two": "../archive", "up": "..", "self": "."}.items():
        (tmp_path / "cohort" / name).symlink_to(target)
    assert found(tmp_path / "cohort") == ["a", "b"]


def test_a_folder_that_may_not_be_listed_stays_in_the_batch(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):  # permissions do not stop root, who may run the tests
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    touch(tmp_path, "a.csv", "locked/b.csv")
    monkeypatch.setattr(os, "scandir", scandir)
    assert found(tmp_path) == ["a", "locked"]


@pytest.mark.parametrize("signal_file", ["1.dat", "1.DAT"])
def test_a_record_in_capitals_is_the_same_record(data, tmp_path, signal_file):
    shutil.copy(data / "ludb/1.hea", tmp_path / "1.HEA")
    shutil.copy(data / "ludb/1.dat", tmp_path / signal_file)
    for given in (tmp_path, tmp_path / "1", tmp_path / signal_file):
        assert find_recordings([given]) == [("1", str(tmp_path / "1.HEA"))]
    assert open_scene(tmp_path / "1").digest == open_scene(data / "ludb/1").digest


def test_segments_and_signal_files_belong_to_their_record(data):
    expected = ["041s", "a103l", "mixedsignals", "plux_ecg_sample", "plux_supine_1min", "s0010_re"]
    assert found(data / "formats") == expected
    assert sorted(found(*(data / "formats").iterdir())) == expected
    assert found(data / "formats/041s01") == ["041s01"]


def test_a_glob_of_one_record_is_one_recording(tmp_path):
    files = touch(tmp_path, "119.atr", "119.dat", "119.hea")
    assert find_recordings([*files, tmp_path / "119", tmp_path]) == [("119", str(files[2]))]


def test_only_shared_stems_are_told_apart(tmp_path):
    files = touch(tmp_path, "Zoë/ecg.csv", "Al B/ecg.csv", "Al B/ecg.edf", "other.csv")
    assert found(*files) == ["Zoë_ecg", "Al B_ecg_csv", "Al B_ecg_edf", "other"]
    assert found(*touch(tmp_path, "a.csv", "a.txt", "a_csv.npy")) == ["a_csv_2", "a_txt", "a_csv"]


def test_what_cannot_be_read_stays_in_the_batch(tmp_path):
    batch = find_recordings([tmp_path / "absent.csv", tmp_path])
    assert [path for _, path in batch] == [str(tmp_path / "absent.csv"), str(tmp_path)]
    assert "no such file" in refusal(batch[0][1])
    assert "holds no recordings" in refusal(batch[1][1])


def test_an_address_is_kept_as_one_record():
    address = "physionet://mitdb/1.0.0/119"
    assert find_recordings([address, f"{address}.hea"]) == [("119", f"{address}.hea")]


def test_one_record_is_found_without_reading_its_neighbours(tmp_path, monkeypatch):
    touch(tmp_path, "1.hea", "2.hea")
    monkeypatch.setattr("saccade.ingest.finding.owners_in", lambda _: pytest.fail("read them"))
    assert found(tmp_path / "1") == ["1"]

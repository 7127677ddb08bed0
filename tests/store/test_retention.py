import os

import pytest

from pitwatch.store.evidence import Disk, EvidenceFolder
from pitwatch.store.retention import DAY_S, EVIDENCE_FAILING, STORAGE_FULL, Janitor
from pitwatch.v1.alarms_pb2 import ALARM_STATE_CLOSED, ALARM_STATE_RETURNED, Alarm, AlarmUpdate
from support.scripts import EPOCH_S, site_of


@pytest.fixture
def evidence(tmp_path):
    return EvidenceFolder(tmp_path / "evidence")


def kept_after_sweep(evidence, ages_days, still_open=(), updates=(), **limits):
    for name, age in ages_days.items():
        evidence.put(f"ab/{name}.mp4", bytes(1000))
        os.utime(evidence.path(f"ab/{name}.mp4"), (EPOCH_S - age * DAY_S,) * 2)
    site = site_of(evidence=limits)
    list(Janitor(lambda: site, evidence, still_open, lambda: EPOCH_S).handle(updates))
    return sorted(file.alarm_id for file in evidence.files())


def test_evidence_goes_by_age(evidence):
    assert kept_after_sweep(evidence, {"new": 29, "old": 31}, days=30) == ["new"]


def test_evidence_goes_by_size_the_oldest_first(evidence):
    assert kept_after_sweep(evidence, {"a": 1, "b": 3, "c": 2}, max_gb=2.5e-6) == ["a", "c"]


def test_the_evidence_of_an_open_alarm_is_never_removed(evidence):
    updates = [
        AlarmUpdate(alarm=Alarm(id="raised", state=ALARM_STATE_RETURNED)),
        AlarmUpdate(alarm=Alarm(id="ended", state=ALARM_STATE_CLOSED)),
    ]
    ages = dict.fromkeys(["restored", "raised", "ended"], 400)
    restored = [Alarm(id="restored"), Alarm(id="ended")]
    assert kept_after_sweep(evidence, ages, restored, updates, max_gb=1e-9) == [
        "raised",
        "restored",
    ]


def test_other_files_in_the_folder_are_left_alone(evidence):
    evidence.put("report.mp4", b"x")
    os.utime(evidence.path("report.mp4"), (0, 0))
    kept_after_sweep(evidence, {}, days=1)
    assert evidence.path("report.mp4").exists()


def test_a_full_disk_is_reported_once_and_so_is_its_end(tmp_path):
    now, free = [0.0], [10**11]
    evidence = EvidenceFolder(tmp_path, lambda _: Disk(10**12, free[0]))
    janitor, said = Janitor(site_of, evidence, unix_clock=lambda: now[0]), []
    for free[0] in (10**11, 10**6, 10**5, 10**11):
        now[0] += 2
        said += [
            bool(condition.problem)
            for condition in janitor.handle([])
            if condition.kind == STORAGE_FULL
        ]
    assert said == [False, True, False]


def test_an_evidence_store_that_fails_is_reported_and_so_is_its_return(tmp_path):
    class Distant(EvidenceFolder):
        def files(self):
            if now[0] == 120:
                raise OSError(5, "S3 cannot be reached")
            return super().files()

    now, said = [0.0], []
    janitor = Janitor(site_of, Distant(tmp_path), unix_clock=lambda: now[0])
    for now[0] in (0, 60, 120, 180):
        said += [one.problem for one in janitor.handle([]) if one.kind == EVIDENCE_FAILING]
    assert said == ["", "Pictures and clips cannot be kept or shown: S3 cannot be reached", ""]


def test_evidence_that_can_be_listed_and_not_written_is_an_alarm(evidence):
    class ReadOnly(EvidenceFolder):
        def put(self, key, data):
            raise PermissionError(13, "Permission denied")

    site = site_of()
    told = {c.kind: c.problem for c in Janitor(lambda: site, ReadOnly(evidence.folder)).handle([])}
    assert "Permission denied" in told[EVIDENCE_FAILING]
    list(Janitor(lambda: site, evidence).handle([]))
    assert not list(evidence.folder.iterdir())

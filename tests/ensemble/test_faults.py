"""Kills, signals, rivals, damage and a full disk. Each store must end as an undisturbed one."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from reference import processes
from reference.processes import contents, forked, n_marks, wait_for, write_study
from reference.stores import assert_same, files, run

import netensemble as ne
from netensemble.ensemble.errors import DamagedStore, RunError, StoreInUse, Unfinished
from netensemble.ensemble.store import lease
from netensemble.ensemble.store.group import Store

LARGER = {"replicates": 3, "more": '[keep]\nmeasures = ["degree"]'}


class Sweep:
    def __init__(self, folder):
        self.folder, self.study = folder, write_study(folder)
        self.store, self.gate = folder / "study.zarr", folder / "gate"
        self.started = []

    def start(self, *options, verb="run", **disturbance):
        log = self.folder / f"{len(self.started)}.log"
        own = [self.study, "--store", self.store, "--workers", 1] if verb == "run" else [self.store]
        process = forked(processes.command, log, [verb, *own, *options], **disturbance)
        process.output = log.read_text
        self.started.append(process)
        return process

    def held(self, *options, **disturbance):
        """A run that has done two blocks, and does no more until `gate` is removed."""
        self.gate.touch()
        process = self.start(*options, gate=self.gate, **disturbance)
        wait_for(lambda: n_marks(self.store) == 2)
        return process

    def finish(self):
        return run(self.study, self.store, workers=1)

    def assert_undisturbed(self):
        run(self.study, self.folder / "calm.zarr", workers=1)
        assert contents(self.store) == contents(self.folder / "calm.zarr")
        assert not os.path.exists(f"{self.store}.run")


def ended(process):
    process.join(180)
    assert "Traceback" not in process.output(), process.output()
    return process.exitcode


@pytest.fixture
def sweep(tmp_path, small_blocks):
    small_blocks(2)
    made = Sweep(tmp_path)
    yield made
    for process in made.started:
        process.kill()


def assert_whole_or_absent(store, expected):
    result = ne.open(store).load()
    for name in "energy", "edges":
        done = (result.state == 1) & (expected.state == 1)
        assert_same(result[name].where(done), expected[name].where(done))
    assert result.energy.where(result.state == 0).isnull().all()


def test_kills_at_random_writes_lose_nothing(sweep):
    moments, expected = random.Random(0), run(sweep.study)
    for most in 3, 60, 150, 12, 12:
        assert ended(sweep.start(die_at=moments.randrange(most // 2, most))) in (0, -signal.SIGKILL)
        if Store(sweep.store).latest():
            assert_whole_or_absent(sweep.store, expected)
    assert n_marks(sweep.store)
    sweep.finish()
    sweep.assert_undisturbed()


def test_kills_while_adding_to_a_store_lose_nothing(sweep):
    sweep.finish()
    shutil.copytree(sweep.store, sweep.folder / "calm.zarr")
    write_study(sweep.folder, **LARGER)
    expected = run(sweep.study)
    for moment in 9, 22, 38, 7:
        assert ended(sweep.start(die_at=moment)) == -signal.SIGKILL
        assert_whole_or_absent(sweep.store, expected)
    sweep.finish()
    sweep.assert_undisturbed()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 3)])
def test_a_signal_stops_a_run_cleanly(sweep, sent, status):
    running = sweep.held()
    os.kill(running.pid, sent)
    assert ended(running) == status
    assert "\r" not in running.output() and "\x1b" not in running.output()
    assert not os.path.exists(f"{sweep.store}.run")
    found = ne.status(sweep.store)
    assert (found.state, found.done, found.missing_blocks) == ("unfinished", 4, 7)
    sweep.finish()
    sweep.assert_undisturbed()


def test_max_time_stops_a_run_whose_block_goes_on(sweep):
    sweep.gate.touch()
    stopped = sweep.start("--max-time", "3s", "--json", gate=sweep.gate)
    assert ended(stopped) == 3
    printed = next(line for line in stopped.output().splitlines() if line.startswith("{"))
    assert json.loads(printed)["state"] == "unfinished"
    sweep.finish()
    sweep.assert_undisturbed()


@pytest.mark.parametrize(
    "options",
    [{"part": "0/2"}, {"part": "3/2"}, {"part": 1}, {"max_time": "soon"}, {"max_time": -1}],
)
def test_bad_options_are_refused_before_any_work(sweep, options):
    with pytest.raises(ne.InputError, match=next(iter(options))):
        run(sweep.study, sweep.store, **options)
    assert not sweep.store.exists()


def test_a_second_writer_is_refused_and_leaves_the_first_alone(sweep):
    first = sweep.held()
    before = files(sweep.store)
    second = sweep.start()
    assert ended(second) == 4 and f"process {first.pid} on" in second.output()
    with pytest.raises(StoreInUse):
        run(sweep.study, sweep.store, part="1/2")
    assert ne.status(sweep.store, verify=True).state == "running"
    assert files(sweep.store) == before
    sweep.gate.unlink()
    assert ended(first) == 0
    sweep.assert_undisturbed()


def test_parts_start_at_once_on_no_store(sweep):
    parts = [sweep.start("--part", f"{number}/5") for number in (1, 2, 3, 5)]
    assert list(map(ended, parts)) == [0] * 4
    status = sweep.start("--json", verb="status")
    assert ended(status) == 3
    found = json.loads(status.output())
    assert (found["done"], found["total"]) == (14, 18)
    assert [line.split(" (")[0] for line in found["missing"]] == ["block 4", "block 9"]
    sweep.finish()
    sweep.assert_undisturbed()


def test_a_part_excludes_itself_and_other_splits(sweep):
    sweep.held("--part", "1/2")
    for part in "1/2", "2/3":
        with pytest.raises(StoreInUse, match="part 1/2"):
            run(sweep.study, sweep.store, part=part)
    assert run(sweep.study, sweep.store, part="2/2").attrs["done"] == 12


def test_of_many_contenders_one_holds_the_lease_at_a_time(tmp_path):
    inside, crowds = [], []

    def contend(number):
        while True:
            try:
                with lease.leased(Store(tmp_path / "s.zarr"), lease.SETUP, "study"):
                    inside.append(number)
                    time.sleep(0.01)
                    crowds.append(len(inside))
                    return inside.remove(number)
            except StoreInUse:
                pass

    with ThreadPoolExecutor(30) as pool:
        list(pool.map(contend, range(30)))
    assert crowds == [1] * 30


def test_a_holder_on_another_host_counts_while_its_heart_beats(sweep, monkeypatch):
    holder = sweep.held(host="elsewhere")
    with pytest.raises(StoreInUse, match="on elsewhere"):
        sweep.finish()
    holder.kill()
    holder.join()
    with pytest.raises(Unfinished):  # it may only be slow
        run(sweep.study, sweep.store, max_time=1.5)
    monkeypatch.setattr(lease, "SILENCE_SECONDS", 3)
    sweep.finish()
    sweep.assert_undisturbed()


def test_a_silent_holder_that_wakes_up_writes_nothing(sweep, monkeypatch):
    holder = sweep.held(host="elsewhere")
    os.kill(holder.pid, signal.SIGSTOP)
    monkeypatch.setattr(lease, "SILENCE_SECONDS", 0.5)
    write_study(sweep.folder, **LARGER)
    sweep.finish()
    before = files(sweep.store)
    sweep.gate.unlink()
    os.kill(holder.pid, signal.SIGCONT)
    assert ended(holder) == 4 and "lost its lease" in holder.output()
    assert files(sweep.store) == before


def test_a_lease_that_was_taken_away_allows_no_writes(sweep):
    sweep.finish()
    store = Store(sweep.store)
    with lease.leased(store, lease.WHOLE, "study") as held:
        os.remove(store.url + held.path)
        with pytest.raises(StoreInUse, match="lost its lease"):
            store.remove("/edges")
    sweep.assert_undisturbed()


def test_a_lease_that_this_process_left_behind_does_not_keep_it_out(sweep):
    store = Store(sweep.store)
    with lease.leased(store, lease.WHOLE, "study") as held:
        pass
    lease.write_beside(store, held.path)
    sweep.finish()
    sweep.assert_undisturbed()


def test_a_search_survives_kills(sweep):
    text = sweep.study.read_text().replace("[-3, -2, -1]", "{ start = -3, stop = 0 }")
    text = text.replace("[0.1, 0.3]", "0.3").replace('["spatial", "matching"]', '"matching"')
    sweep.study.write_text(f"{text}\n[search]\nrounds = 3\npoints = 4")
    for moment in 100, 30:
        assert ended(sweep.start(die_at=moment)) == -signal.SIGKILL
    assert ne.status(sweep.store).state == "unfinished"
    assert_same(sweep.finish(), run(sweep.study))


def test_a_full_disk(sweep):
    with ExitStack() as stack:
        try:
            disk = stack.enter_context(processes.small_disk(sweep.folder / "disk", "2m"))
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("only root can mount a small disk")
        sweep.store = disk / "study.zarr"
        running = sweep.held()
        ballast = processes.fill(disk)
        sweep.gate.unlink()
        assert ended(running) == 1 and "The disk is full. Free some space" in running.output()
        found = ne.status(sweep.store)
        assert (found.state, found.done) == ("failed", 4) and "full" in found.failures[0]
        with pytest.raises(RunError, match="disk is full"):
            sweep.finish()
        ballast.unlink()
        sweep.finish()
        sweep.assert_undisturbed()


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("extended", [False, True], ids=["first revision", "extended"])
def test_verify_finds_damage_and_the_next_run_mends_it(sweep, extended):
    if extended:  # so that the points on disk are not in the study's order
        text = sweep.study.read_text()
        sweep.study.write_text(text.replace("[-3, -2, -1]", "[-1]"))
        sweep.finish()
        sweep.study.write_text(text)
    expected = sweep.finish().load()
    sound = contents(sweep.store)
    for damage in (
        {"edges/c.1.0.0.0": truncate, "ks/c.2.0.0.0": os.remove, "energy/c.8.0.0": empty},
        {"state/c.0.0": os.remove, "edges/c.3.0.0.0": flip_a_bit, "eta/c.0": truncate},
        {"setting/c.0": os.remove, "revisions/0/inputs/distance/c.0.0": truncate},
        {f"revisions/{int(extended)}/grid/c.0.0.0": empty},
    ):
        for key, harm in damage.items():
            harm(sweep.store / key)
        found = ne.status(sweep.store, verify=True)
        assert (sorted(found.damaged), found.exit_status) == (sorted(damage), 3)
        assert_same(sweep.finish(), expected)
        assert ne.status(sweep.store, verify=True).state == "done"
        assert extended or contents(sweep.store) == sound


def test_a_repair_that_was_cut_off_is_done_again(sweep):
    sweep.finish()
    truncate(sweep.store / "revisions/0/inputs/distance/c.0.0")
    for moment in 1, 5:
        assert ended(sweep.start(die_at=moment)) == -signal.SIGKILL
    sweep.finish()
    sweep.assert_undisturbed()


@pytest.mark.parametrize("harm", [truncate, os.remove])
def test_damaged_networks_are_never_scored(sweep, harm):
    sweep.finish()
    harm(sweep.store / "edges/c.4.0.0.0")
    write_study(sweep.folder, **LARGER)
    with pytest.raises(RunError, match=rf"block 9 .*{DamagedStore.__name__}.*--verify"):
        sweep.finish()
    assert ne.status(sweep.store, verify=True).damaged
    assert_same(sweep.finish(), run(sweep.study))


@pytest.mark.parametrize(
    "url", ["s3://key:top/secret@bucket/s.zarr", "s3://bucket/s.zarr?token=secret", "s3://bucket"]
)
def test_a_url_with_credentials_or_no_folder_is_refused(url):
    with pytest.raises(ne.InputError) as refusal:
        Store(url)
    assert "secret" not in str(refusal.value)


def test_a_path_is_no_pattern(sweep):
    sweep.store = sweep.folder / "a [1] *::b" / "s.zarr"
    sweep.finish()
    os.remove(sweep.store / "energy/c.0.0.0")
    assert ne.status(sweep.store, verify=True).done == 16
    assert_same(sweep.finish(), run(sweep.study))


def test_credentials_are_left_out_of_a_storage_librarys_error(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hidden-token\n")
    with pytest.raises(RunError) as failure, Store(tmp_path).guard("read"):
        raise ValueError("Bad header b'hidden-token\\n' for http://me:hid/den@127.0.0.1/bucket")
    assert "Bad header b'***\\n' for http://127.0.0.1/bucket" in str(failure.value)

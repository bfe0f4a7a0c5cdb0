import sqlite3
import stat
from contextlib import closing
from unittest import mock

import pytest

from app.access import Access
from app.journal import Journal, open_journal
from app.storage import SPARE, keep_spare_room, open_database
from config.errors import InputError
from config.settings import BrokerAddress
from control.controller import Entry
from tests.app.running import wait_for


def test_an_older_file_is_migrated_and_a_newer_one_is_refused_untouched(tmp_path):
    path, steps = tmp_path / "file.sqlite", ["CREATE TABLE t (a); INSERT INTO t VALUES (1)", "ALTER TABLE t ADD b"]
    open_database(path, steps[:1]).close()
    open_database(path, steps).close()
    with pytest.raises(InputError, match="newer crowdward"):
        open_database(path, steps[:1])
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT * FROM t").fetchall() == [(1, None)]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "access.sqlite").write_text("not a database, whatever its name says")
    with pytest.raises(InputError, match=r"access\.sqlite: file is not a database"):
        Access(tmp_path)


def test_ids_rise_across_starts_even_if_the_clock_goes_back_and_the_last_ones_were_never_written(tmp_path):
    with closing(Journal(tmp_path, "hall")) as journal:
        first = journal.start(2e9)
        journal.write([Entry(0, "command", {"id": first + 5000})], None)
    for last_sent in (first + 5500, first + 6500):
        with closing(Journal(tmp_path, "hall")) as journal:
            assert journal.start(0) > last_sent


def test_each_venue_has_a_journal_of_its_own(tmp_path):
    with closing(Journal(tmp_path, "hall")) as journal:
        journal.write([Entry(0, "command", {"id": journal.start(0)})], None)
    with closing(Journal(tmp_path, "hall")) as same, closing(Journal(tmp_path, "..")) as other:
        assert (len(same.commands(9)), len(other.commands(9))) == (1, 0)


@pytest.mark.parametrize(
    "url", ["http://u:hunter2@host", "mqtt://u:hunter2@host:port", "mqtt://u:hunter2/x@host", "mqtt://u:hunter2@a..b"]
)
def test_a_bad_broker_address_is_refused_without_its_password(url):
    with pytest.raises(InputError) as refusal:
        BrokerAddress.parse(url)
    assert "hunter2" not in str(refusal.value)


def test_entries_that_a_failing_disk_has_cost_are_counted_in_the_journal(tmp_path, monkeypatch):
    monkeypatch.setattr("app.journal.BACKLOG", 3)
    with closing(Journal(tmp_path, "hall")) as journal, closing(open_journal(tmp_path, "hall")) as other:
        journal.start(0)
        other.execute("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'full'); END")
        journal.write([Entry(number, "order", {}) for number in range(1, 6)], None)
        assert not journal.flush()
        other.execute("DROP TRIGGER full")
        wait_for(journal.flush)
        rows = other.execute("SELECT time, kind, data FROM entries WHERE kind != 'start'").fetchall()
    assert rows == [(3, "gap", '{"entries": 2}'), (3, "order", "{}"), (4, "order", "{}"), (5, "order", "{}")]


def test_spare_room_is_kept_and_given_up_on_a_full_disk(tmp_path):
    keep_spare_room(tmp_path)
    assert (tmp_path / "spare").stat().st_size == SPARE
    with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=0)):
        keep_spare_room(tmp_path)
    assert not list(tmp_path.iterdir())

"""`runtally sql`, as a script reads it."""

import json
from datetime import datetime

from support import cli, spelling_files


def test_times_in_sql_are_timestamps_in_utc(bench, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    run = bench.run("spelling", **spelling_files(one={}))
    day = run.started_at[:10]
    query = f"""SELECT started_at, started_at > '{day} 23:59:59.9999' AS late,
                    started_at > now() - INTERVAL 1 DAY AS recent, hour(started_at) AS hour
                FROM runs WHERE finished_at >= started_at"""
    found = json.loads(cli("sql", query, "--json").stdout)
    started = datetime.fromisoformat(run.started_at)
    assert datetime.fromisoformat(found.pop("started_at")) == started
    assert found == {"late": False, "recent": True, "hour": started.hour}

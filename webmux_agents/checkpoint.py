"""A cache of a log's index and projections, so that start-up need not read the log. Safe to delete."""

import json
from pathlib import Path

from webmux_agents import jsontext, projections
from webmux_agents.event_log import EventLog, LogIndex
from webmux_agents.jsontext import Json

VERSION = 1


def path_for(log: EventLog) -> Path:
    return log.path.with_name("checkpoint.json")


def serialise(log: EventLog, values: Json) -> bytes:
    return jsontext.encode({"version": VERSION, "index": vars(log.index), "values": values})


def restore(log: EventLog) -> Json:
    """Blocking. Index the whole log and return its projections, reading only what the checkpoint lacks."""
    values = projections.initial_values(log.header)
    try:
        saved = json.loads(path_for(log).read_bytes())
        index = LogIndex(**saved["index"])
        if saved["version"] == VERSION and index.size <= log.path.stat().st_size:
            values.update(saved["values"])
            log.index = index
    except (OSError, ValueError, KeyError, TypeError):
        pass
    for event in log.scan():
        values.update(projections.fold(values, event))
    return values

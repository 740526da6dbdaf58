"""What teamrun's own processes use: the host, the service and Temporal, without agents."""

import sqlite3
import time
from contextlib import closing

import psutil


def _daemons(product):
    return [psutil.Process(product.pid(name)) for name in ("host", "service", "temporal")]


def cpu_seconds(product):
    """The CPU time of teamrun's processes, with the children that have ended, such as git."""
    return sum(sum(daemon.cpu_times()[:4]) for daemon in _daemons(product))


def resident_mb(product):
    return sum(daemon.memory_info().rss for daemon in _daemons(product)) >> 20


def look_up(run, query):
    """Straight from the history, which costs the service nothing."""
    with closing(sqlite3.connect(run.product.home.history)) as history:
        return history.execute(query, [run.id]).fetchone()[0]


def steps_entered(run):
    return look_up(run, "select count(*) from visits where run = ? and step not in ('start', 'end')")


def hand_off_seconds(run):
    """Hand-offs, from the end of one scripted agent's work to the next one's brief, by their own logs."""
    return [brief["at"] - work["at"] for work, brief in zip(run.acts("work"), run.acts("hear")[1:], strict=False)]


def seconds(action, *arguments, **options):
    began = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - began

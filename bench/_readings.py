"""What teamrun's own processes use: the host, the service and Temporal, without agents."""

import time

import psutil


def _daemons(product):
    return [psutil.Process(product.pid(name)) for name in ("host", "service", "temporal")]


def cpu_seconds(product):
    """With the children that have ended, such as git."""
    return sum(sum(daemon.cpu_times()[:4]) for daemon in _daemons(product))


def resident_mb(product):
    return sum(daemon.memory_info().rss for daemon in _daemons(product)) >> 20


def seconds(action, *arguments, **options):
    began = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - began

"""The filled home as an SSH host, from a fresh home on the same computer."""

from dataclasses import replace

from bench.scale.stopwatch import Stopwatch
from tests.integration.fleet.network import ssh_host
from tests.support.product import Product


def tour(watch, home):
    folder, far = home.product.folder.parent, home.product
    key = watch.route("POST /api/machines/key", body={})["key"]
    watch.command("machines key")
    watch.time("teamrun machines join", lambda: far.cli("machines", "join", stdin=key))
    with ssh_host(folder / "ssh", far) as (_, path), Product(folder / "near", env={"PATH": path}) as near:
        from_near = Stopwatch(replace(home, product=near))
        from_near.command("machines add", "far")
        from_near.command("show", home.long_run.id, note="on another machine")
        from_near.command("machines remove", "far")
        from_near.route("POST /api/machines", body={"host": "far"})
        from_near.route("POST /api/machines/remove", body={"name": "far"})
    watch.timings |= from_near.timings

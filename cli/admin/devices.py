"""Commands about phones, other devices and notifications."""

import sys
from urllib.parse import quote

import click

from teamrun.cli.client import Client, Json
from teamrun.cli.output import emit, json_option, say, table
from teamrun.domain.errors import BadInputError, TeamrunError

EVERY_ADDRESS = "0.0.0.0"  # noqa: S104 - only ever at the user's word
_PLAIN = "Over http://, others on the network can read and take over a login. Prefer a VPN, or --public-url."


def _show_remote(status: Json, *, as_json: bool) -> None:
    def render() -> None:
        if not (status["listen"] or status["publicUrl"]):
            say("Only this machine can reach teamrun. `teamrun remote on` lets paired devices in.")
            return
        say(f"Paired devices get in at: {', '.join(status['urls']) or 'no address, as there is no network'}", "bold")
        if status["publicUrl"]:
            say(f"Your proxy must forward {status['publicUrl']} to {status['target']}, and keep the Host header.")
        if status["listen"]:
            say(status["problem"] or _PLAIN, "yellow")
        say("Pair one with `teamrun pair`.")

    emit(status, as_json, render)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def remote(context: click.Context, *, as_json: bool) -> None:
    """Show, open or shut the ways in for paired devices."""
    if not context.invoked_subcommand:
        _show_remote(Client().get("/api/remote"), as_json=as_json)


@remote.command()
@click.option("--listen", metavar="ADDRESS", help="An IPv4 address of this machine. With no --public-url: all of them.")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the last one used, or a free one.")
@click.option("--public-url", metavar="URL", help="The HTTPS address of your reverse proxy or tunnel.")
@json_option
def on(listen: str | None, port: int | None, public_url: str | None, *, as_json: bool) -> None:
    """Let paired devices in, also after a restart."""
    if public_url == "" or listen == "":
        raise BadInputError("An address is empty. Give one, or leave the option out.")
    settings = {"listen": listen or (None if public_url else EVERY_ADDRESS), "port": port, "publicUrl": public_url}
    _show_remote(Client().send("PUT", "/api/remote", settings), as_json=as_json)


@remote.command()
@json_option
def off(*, as_json: bool) -> None:
    """Let only this machine in. Devices stay paired."""
    _show_remote(Client().send("PUT", "/api/remote", {}), as_json=as_json)


@click.command()
@click.option("--url", help="Which of the addresses from `teamrun remote` to pair on. Default: the first.")
@json_option
def pair(url: str | None, *, as_json: bool) -> None:
    """Show a QR code that logs one phone in."""
    pairing = Client().post("/api/pairings", {"url": url})

    def render() -> None:
        import segno

        segno.make_qr(pairing["url"]).terminal(sys.stdout, compact=True)
        say(f"Scan it within five minutes. It works once, and gives full control of your agents.\n{pairing['url']}")

    emit(pairing, as_json, render)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def devices(context: click.Context, *, as_json: bool) -> None:
    """List or revoke the browsers and phones that are logged in."""
    if not context.invoked_subcommand:
        found = Client().get("/api/devices")
        rows = [[d["id"], d["name"], d["kind"], d["lastSeen"][:10], "yes" if d["push"] else ""] for d in found]
        emit(found, as_json, lambda: table(["ID", "NAME", "KIND", "LAST SEEN", "PUSH"], rows))


@devices.command()
@click.argument("device")
@json_option
def revoke(device: str, *, as_json: bool) -> None:
    """Log a device out at once."""
    gone = Client().send("DELETE", f"/api/devices/{quote(device, safe='', errors='replace') or '-'}")
    emit(gone, as_json, lambda: say(f"{gone['name']} is logged out."))


@click.command()
@click.option("--test", is_flag=True, help="Send one to every receiver. Exits 1 if one fails.")
@json_option
def notifications(*, test: bool, as_json: bool) -> None:
    """List the latest notifications, with any receiver that failed."""
    found = [Client().post("/api/notifications/test")] if test else Client().get("/api/notifications", limit=20)

    def render() -> None:
        for notice in reversed(found):
            say(f"{notice['at'][:16].replace('T', ' ')} UTC  {notice['title']} (delivered: {notice['delivered']})")
            for failure in notice["failures"]:
                say(f"  {failure}", "red")
        if not found:
            say("There are no notifications.")
        elif test and not (found[0]["delivered"] or found[0]["failures"]):
            say("Only the page shows it. Set `notify` in your settings, or turn on push in the page.", "yellow")

    emit(found, as_json, render)
    if test and found[0]["failures"]:
        sys.exit(TeamrunError.exit_code)

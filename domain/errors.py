"""Errors meant for a person or an agent: each message names the cause and the remedy."""


class TeamrunError(Exception):
    """The request was understood, and could not be carried out."""

    exit_code = 1
    http_status = 409


class BadInputError(TeamrunError):
    """The caller must change what they sent."""

    exit_code = 2
    http_status = 422


class NotFoundError(BadInputError):
    http_status = 404


class UnavailableError(TeamrunError):
    """Something that teamrun depends on is not working."""

    http_status = 503


class NoSandboxError(TeamrunError):
    """None can be made here. A person may choose to go without: see `Caller.accept_no_sandbox`."""

    http_status = 428
    WITHOUT = (
        "To go without a sandbox, add --no-sandbox to `teamrun run`, "
        "or put `enabled = false` under [sandbox] in your settings."
    )

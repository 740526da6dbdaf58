import json
import uuid

from tests.support.product import Run, chain, step

ASKS = {"id": "ask", "kind": "wait", "question": "Go on?"}


def save_team(project, definition, name="crew"):
    folder = project / ".teamrun" / "teams"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(definition))
    return name


def parking_team(project):
    """Its runs wait at once, and so launch no agent."""
    return save_team(project, chain(ASKS, step("dev")), "parks")


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refused(response):
    assert response.is_client_error, response.text
    return response.json()["error"]


def add_ticket(product, project, title="Mend it", **fields):
    return ok(product.http.post("/api/tickets", params={"project": str(project)}, json={"title": title, **fields}))[
        "id"
    ]


def try_start(product, ticket, **fields):
    return product.http.post(f"/api/tickets/{ticket}/start", json={"env": product.env, **fields})


def start_ticket(product, ticket, **fields):
    return Run(product, ok(try_start(product, ticket, **fields))["id"])


def column_of(product, ticket):
    return product.get(f"/api/tickets/{ticket}")["column"]


def runs_in(product, project):
    return product.get("/api/runs", project=str(project))


def try_trigger(product, project, **fields):
    body = {"name": uuid.uuid4().hex[:8], **fields}
    return product.http.post("/api/triggers", params={"project": str(project)}, json=body)


def add_trigger(product, project, **fields):
    return ok(try_trigger(product, project, **fields))


def outcomes(product, trigger):
    """Oldest first."""
    return [firing["outcome"] for firing in reversed(product.get(f"/api/triggers/{trigger['id']}")["firings"])]

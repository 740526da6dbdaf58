from teamrun.agents.provider import TOKEN_VARIABLE
from tests.support.product import chain, step, until


def test_a_stream_is_refused_at_once(product, project):
    """OpenCode falls back on the older SSE transport, and would wait 30 s on a stream that names no endpoint."""
    run = product.start(chain(step("dev")), project)
    run.wait()
    token = until(run.processes)[0].environ()[TOKEN_VARIABLE]
    headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream"}
    with product.http.stream("GET", "/mcp", headers=headers) as response:
        assert response.status_code == 405

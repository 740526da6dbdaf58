// Where no sandbox can be made, any start asks whether to go on without one, and is then sent again.
import { Button, Group, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { Middleware } from "openapi-fetch";
import { api, body } from "../api/client";
import { Dialog } from "../parts/Dialog";
import { openLayer } from "../parts/dialogs";

const NO_SANDBOX = 428;

function Choice({ problem, answer }: { problem: string; answer: (goesOn: boolean) => void }) {
  const [, cause = problem, command] = /^(.*?:) ((?:echo |--).*)$/s.exec(problem) ?? [];
  return (
    <Dialog title="No sandbox can be made here" size="lg" onClose={() => answer(false)}>
      <Stack gap="sm">
        <p className="text">{cause}</p>
        {command && <code className="text">{command}</code>}
        <p className="text">
          Without a sandbox, agents and checks can do all that you can. That choice is remembered, also for triggers,
          until you turn the sandbox on again in the settings.
        </p>
        <Group gap="xs" justify="end">
          <Button data-autofocus variant="default" onClick={() => answer(false)}>
            Do not start
          </Button>
          <Button color="red.9" onClick={() => answer(true)}>
            Go on without a sandbox
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}

const ask = (problem: string) =>
  new Promise<boolean>((resolve) =>
    openLayer((close) => (
      <Choice
        problem={problem}
        answer={(goesOn) => {
          close();
          resolve(goesOn);
        }}
      />
    )),
  );

const copies = new WeakMap<Request, Request>();

export const askingAboutTheSandbox: Middleware = {
  onRequest({ request }) {
    if (request.method === "POST") copies.set(request, request.clone());
  },
  async onResponse({ request, response }) {
    const copy = copies.get(request);
    if (response.status !== NO_SANDBOX || !copy) return;
    if (!(await ask((await response.json()).error)))
      return Response.json({ error: "Nothing was started, as there is no sandbox." }, { status: NO_SANDBOX });
    const sent = JSON.parse((await copy.text()) || "{}");
    const headers = { "Content-Type": "application/json" };
    return fetch(copy.url, { method: "POST", headers, body: JSON.stringify({ ...sent, acceptNoSandbox: true }) });
  },
};

export function FirstFetch() {
  const sandbox = useQuery({ queryKey: ["sandbox"], queryFn: () => body(api.GET("/api/sandbox")) }).data;
  return sandbox?.toFetch ? (
    <p className="text muted">The first start fetches the sandbox, which can take minutes.</p>
  ) : null;
}

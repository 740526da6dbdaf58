import { Anchor, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import Anser from "anser";
import { api, body, type Schemas, type Sent } from "../api/client";
import { Loaded } from "../parts/basics";
import { openDialog } from "../parts/dialogs";
import { baseName, duration } from "../parts/format";

type Check = Sent<Schemas["CheckResult"]>;
const TAIL_BYTES = 256 * 1024;

export const outcomeOf = ({ executed: { cutOff, exitCode } }: Check) =>
  cutOff ? `cut off (${cutOff})` : exitCode === 0 ? "passed" : "failed";

export const logAddress = (run: string, name: string) => `/api/runs/${run}/checks/${encodeURIComponent(name)}`;

function CheckLog({ run, check }: { run: string; check: Check }) {
  const name = baseName(check.log);
  const log = useQuery({
    queryKey: ["log", run, name],
    async queryFn() {
      const request = api.GET("/api/runs/{run}/checks/{name}", {
        params: { path: { run, name } },
        parseAs: "text",
        headers: { Range: `bytes=-${TAIL_BYTES}` },
      });
      const empty = (await request).response.status === 416;
      return empty ? "" : ((await body(request)) ?? "");
    },
  });
  const { exitCode, seconds } = check.executed;
  return (
    <Stack gap="xs">
      <code className="text">$ {check.command}</code>
      <Loaded query={log}>
        {(text) => (
          <pre className="box padded mono text">
            {Anser.ansiToText(text).replace(/\r+\n?/g, "\n") || "It printed nothing."}
          </pre>
        )}
      </Loaded>
      <div className="row wrap muted">
        <span className="grow">
          {exitCode !== null && `Exit status ${exitCode} · `}
          {duration(seconds)} · on the tree <code>{check.tree.slice(0, 12)}</code> · at most its last 256 KB are shown
        </span>
        <Anchor c="var(--accent)" href={logAddress(run, name)} download={name}>
          Download the whole log
        </Anchor>
      </div>
    </Stack>
  );
}

export const openCheckLog = (run: string, check: Check) =>
  openDialog(`Check ${outcomeOf(check)}`, () => <CheckLog run={run} check={check} />, 900);

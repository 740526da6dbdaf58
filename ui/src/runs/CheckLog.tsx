// The log of a check: live while it runs, and opened at the failure once it has failed.
import { Anchor, Button, Loader, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { api, body, type Schemas, type Sent } from "../api/client";
import type { Run } from "../api/runs";
import { useRun, useSteps } from "../api/runs";
import { useActivity } from "../insights/activity";
import { Loaded } from "../parts/basics";
import { Dialog } from "../parts/Dialog";
import { openLayer } from "../parts/dialogs";
import { baseName, duration } from "../parts/format";
import { excerpt, Log } from "../parts/Log";

type Check = Sent<Schemas["CheckResult"]>;
const TAIL_BYTES = 512 * 1024;
const SEARCHED_BYTES = 32 * 2 ** 20;
const LIVE_MS = 500;

export const outcomeOf = ({ executed: { cutOff, exitCode } }: Check) =>
  cutOff ? `cut off (${cutOff})` : exitCode === 0 ? "passed" : "failed";

export const logAddress = (run: string, name: string) => `/api/runs/${run}/checks/${encodeURIComponent(name)}`;

async function readTail(run: string, name: string, bytes: number) {
  const request = api.GET("/api/runs/{run}/checks/{name}", {
    params: { path: { run, name } },
    parseAs: "text",
    headers: { Range: `bytes=-${bytes}` },
  });
  const { status, headers } = (await request).response;
  if (status === 416) return { text: "", isWhole: true };
  return { text: (await body(request)) ?? "", isWhole: !/^bytes [1-9]/.test(headers.get("Content-Range") ?? "") };
}

/** Many test runners go on after a failure, so it may lie far before the end. */
async function readLog(run: string, name: string, mayHaveFailed: boolean) {
  const tail = await readTail(run, name, mayHaveFailed ? SEARCHED_BYTES : TAIL_BYTES);
  const { text, isWhole } = excerpt(tail.text, mayHaveFailed);
  return { text, isWhole: isWhole && tail.isWhole };
}

function CheckLog({ run, name, onClose }: { run: Run; name: string; onClose: () => void }) {
  const running = useActivity(run)?.steps.find(({ log }) => log === name);
  const check = useSteps(run.id)
    .data?.flatMap(({ visit }) => visit.outgoing?.sources ?? [])
    .find((source) => source.check && baseName(source.check.log) === name)?.check;
  const mayHaveFailed = !running && check?.executed.exitCode !== 0;
  const log = useQuery({
    queryKey: ["log", run.id, name, !running, mayHaveFailed],
    queryFn: () => readLog(run.id, name, mayHaveFailed),
    placeholderData: (last) => last,
    refetchInterval: running ? LIVE_MS : false,
    gcTime: 0,
  });
  const title = check ? `Check ${outcomeOf(check)}` : running ? "Check running" : "Check log";
  const command = check?.command ?? running?.subject;
  const facts = [
    check && check.executed.exitCode !== null && `Exit status ${check.executed.exitCode}`,
    check && duration(check.executed.seconds),
    log.data?.isWhole === false && "Only a part is shown",
  ];
  return (
    <Dialog title={title} size={1040} onClose={onClose}>
      <Stack gap="xs">
        {command && <code className="text">{command}</code>}
        <Loaded query={log}>
          {({ text }) => (
            <Log
              text={text || (running ? "" : "It printed nothing.")}
              seeksFailure={mayHaveFailed && !log.isPlaceholderData}
            />
          )}
        </Loaded>
        <div className="row wrap muted">
          {running && !check && <Loader size={12} color="gray" role="status" aria-label="Running" />}
          <span className="grow">{facts.filter(Boolean).join(" · ")}</span>
          <Anchor c="var(--accent)" href={logAddress(run.id, name)} download={name}>
            Download the whole log
          </Anchor>
        </div>
      </Stack>
    </Dialog>
  );
}

function LogOfRun({ run, ...rest }: { run: string; name: string; onClose: () => void }) {
  const { data } = useRun(run);
  return data && <CheckLog run={data} {...rest} />;
}

/** By the check, or by a text that ends with its log's name. */
export function openCheckLog(run: string, check: Check | string) {
  const name = baseName(typeof check === "string" ? check : check.log);
  openLayer((close) => <LogOfRun run={run} name={name} onClose={close} />);
}

export function CheckButton({ run, check }: { run: string; check: Check }) {
  return (
    <Button
      size="compact-xs"
      variant="subtle"
      color={check.executed.exitCode === 0 ? "var(--good)" : "var(--bad)"}
      leftSection={<FlaskConical />}
      onClick={() => openCheckLog(run, check)}
    >
      Check {outcomeOf(check)}
    </Button>
  );
}

import { Anchor, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, body, type Schemas, type Sent } from "../api/client";
import { useSettings, useStatus } from "../api/project";
import { of, type Run, useDetail } from "../api/runs";
import { SourceLink } from "../backlog/SourceLink";
import { Ago } from "../parts/Ago";
import { Sentence } from "../parts/basics";
import { FactList } from "../parts/FactList";
import { budgetOf, onlyListed, usageOf } from "./standing";

const LINK = { c: "var(--accent)", underline: "always" } as const;

const ORIGINS: Record<Run["triggeredBy"]["kind"], string> = {
  "command-line": "from the command line",
  api: "through the API",
  page: "from the page",
  phone: "from a phone",
  board: "from the board",
  agent: "by an agent",
  trigger: "by a trigger",
  "run-again": "to repeat an earlier run",
  fork: "as a fork of an earlier run",
  "follow-up": "to follow up an earlier run",
};

/** The embedded server's UI is on this origin, whichever way the page was reached. */
function useWorkflowsAddress() {
  const temporal = useStatus().data?.temporal;
  const named = String(useSettings().data?.user.written.temporalUi ?? "");
  const ui = temporal?.ui ? new URL(temporal.ui).pathname : /^https?:/.test(named) && named;
  return temporal && ui && `${ui.replace(/\/$/, "")}/namespaces/${temporal.namespace}/workflows/`;
}

function inWords({ enabled, allowed, ignored, unconfinedChecks }: Sent<Schemas["RunSandbox"]>) {
  const listed = (title: string, names: string[]) =>
    names.length ? `\n${title}: ${names.map((name) => name.replace(":", " ")).join(", ")}` : "";
  if (!enabled) return "Off";
  return `On${unconfinedChecks ? ", but not for checks" : ""}${listed("Allowed", allowed)}${listed("Kept out", ignored)}`;
}

export function Facts({ run }: { run: Run }) {
  const workflows = useWorkflowsAddress();
  const sandbox = useDetail(run.id, ["sandbox"], () => body(api.GET("/api/runs/{run}/sandbox", of(run.id)))).data;
  const { kind, run: source } = run.triggeredBy;
  const facts: Record<string, ReactNode> = {
    Team: onlyListed(run) ? run.team : `${run.team} · ${run.mode} mode · at most ${run.maxCycles} cycles`,
    Source: run.source && <SourceLink source={run.source} />,
    Inputs: Object.entries(run.inputs)
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
    Usage: usageOf(run.usage),
    Budget: run.budget && budgetOf(run.budget),
    "At its end": run.finishesAtEnd && run.outcome !== "failed" && "It finishes itself",
    "Pull request": run.pullRequest?.url && (
      <Anchor {...LINK} target="_blank" rel="noreferrer" href={run.pullRequest.url}>
        {run.pullRequest.url}
      </Anchor>
    ),
    Ticket: run.ticket && !run.machine && (
      <Link className="link" to={`/board/${run.ticket}`}>
        #{run.ticket}
      </Link>
    ),
    Started: (
      <>
        <Ago when={run.createdAt} /> ·{" "}
        {source ? (
          <Link className="link" to={`/runs/${source}`}>
            {ORIGINS[kind]}
          </Link>
        ) : (
          ORIGINS[kind]
        )}
      </>
    ),
    Sandbox: sandbox && inWords(sandbox),
    Machine: run.machine,
    Workspace: run.workspace && <code>{run.workspace}</code>,
    Branch: run.branch && <code>{run.branch}</code>,
    Id: <code>{run.id}</code>,
    Workflow: workflows && !run.machine && (
      <Anchor {...LINK} target="_blank" rel="noreferrer" href={workflows + run.workflowId}>
        Open in Temporal
      </Anchor>
    ),
  };
  return (
    <section className="run-section" aria-label="About this run">
      <Title order={2}>About</Title>
      {run.warnings.map((warning) => (
        <p key={warning} className="text toned" data-tone="warn">
          <Sentence text={warning} />
        </p>
      ))}
      <FactList facts={facts} />
    </section>
  );
}

import { Anchor, Title } from "@mantine/core";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import { useStatus } from "../api/project";
import type { Run } from "../api/runs";
import { Ago } from "../parts/Ago";
import { words } from "../parts/format";
import { budgetOf, onlyListed, usageOf } from "./standing";

const LINK = { c: "var(--accent)", underline: "always" } as const;

export function Facts({ run }: { run: Run }) {
  const temporal = useStatus().data?.temporal;
  const { kind, run: source } = run.triggeredBy;
  const facts: Record<string, ReactNode> = {
    Team: onlyListed(run) ? run.team : `${run.team} · ${run.mode} mode · at most ${run.maxCycles} cycles`,
    Usage: usageOf(run.usage),
    Budget: run.budget && budgetOf(run.budget),
    "Pull request": run.pullRequest?.url && (
      <Anchor {...LINK} target="_blank" rel="noreferrer" href={run.pullRequest.url}>
        {run.pullRequest.url}
      </Anchor>
    ),
    Started: (
      <>
        <Ago when={run.createdAt} /> · {kind === "api" ? "API" : words(kind)}{" "}
        {source && (
          <Anchor {...LINK} component={Link} to={`/runs/${source}`}>
            {source}
          </Anchor>
        )}
      </>
    ),
    Machine: run.machine,
    Workspace: run.workspace && <code>{run.workspace}</code>,
    Branch: run.branch && <code>{run.branch}</code>,
    Id: <code>{run.id}</code>,
    Workflow: temporal?.ui && !run.machine && (
      <Anchor
        {...LINK}
        target="_blank"
        href={`${new URL(temporal.ui).pathname}namespaces/${temporal.namespace}/workflows/${run.workflowId}`}
      >
        Open in Temporal
      </Anchor>
    ),
  };
  return (
    <section className="run-section" aria-label="About this run">
      <Title order={2}>About</Title>
      {run.warnings.map((warning) => (
        <p key={warning} className="text toned" data-tone="warn">
          {warning}
        </p>
      ))}
      <dl className="facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <Fragment key={name}>
                <dt className="muted">{name}</dt>
                <dd className="text">{value}</dd>
              </Fragment>
            ),
        )}
      </dl>
    </section>
  );
}

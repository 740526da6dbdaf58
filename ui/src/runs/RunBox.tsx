import "./runs.css";
import { ActionIcon } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useState } from "react";
import { Link } from "react-router";
import { isClosed, type Run } from "../api/runs";
import { Ago } from "../parts/Ago";
import { Pill, Sentence } from "../parts/basics";
import { baseName, counted } from "../parts/format";
import { Attention } from "./Attention";
import { ControlButton, ControlMenu } from "./controls";
import { currentSteps, onlyListed, progressOf, Status, unmergedNote } from "./standing";

function StepLine({ run, id }: { run: Run; id: string }) {
  const progress = progressOf(run, id);
  const agent = run.agents.find((each) => each.steps.includes(id));
  const role = run.steps.find((step) => step.id === id)?.role ?? (agent?.steps.length === 1 ? agent.role : id);
  return (
    <li className="row" data-tone={progress?.tone}>
      <span className="dot" />
      <span className="step-role clip">{role}</span>
      <span className={`grow clip ${progress?.active ? "toned" : "muted"}`}>{progress?.note}</span>
      {agent && (progress?.active || agent.console === "working") && (
        <Link
          className="plain muted"
          to={`/runs/${run.id}?${new URLSearchParams({ tab: "consoles", agent: agent.id })}`}
        >
          {agent.provider} · {agent.console}
        </Link>
      )}
    </li>
  );
}

function useFold(run: Run, needsYou: boolean) {
  const key = `folded ${run.id}`;
  const [stored, setStored] = useState(() => localStorage.getItem(key));
  const folded = stored ? stored === "true" : isClosed(run) && !needsYou;
  function toggle() {
    localStorage.setItem(key, String(!folded));
    setStored(String(!folded));
  }
  return [folded, toggle] as const;
}

function Heading({ run, needsYou }: { run: Run; needsYou?: boolean }) {
  return (
    <>
      <div className="run-name">
        <Link className="plain clip" data-run={run.id} to={`/runs/${run.id}`}>
          {run.task || run.team}
        </Link>
        <span className="muted clip">
          {run.team} · {baseName(run.project)}
          {run.machine && ` on ${run.machine}`}
        </span>
      </div>
      {!onlyListed(run) && (
        <span className="muted fixed desk-only">
          {run.mode} mode · {isClosed(run) ? counted(run.path.length, "step") : `step ${run.path.length}`}
        </span>
      )}
      <span className="run-pills">
        {needsYou && <Pill tone="warn">Needs you</Pill>}
        {run.unreachable && <Pill tone="warn">No link</Pill>}
        <Status run={run} />
      </span>
      <span className="run-age desk-only">
        <Ago when={run.createdAt} />
      </span>
      <ControlMenu run={run} />
    </>
  );
}

export const RunBox = memo(({ run, needsYou }: { run: Run; needsYou: boolean }) => {
  const [folded, toggle] = useFold(run, needsYou);
  const steps = new Set([
    ...run.path,
    ...currentSteps(run)
      .filter((step) => step.phase !== "ended")
      .map((step) => step.id),
  ]);
  const reason = run.question?.text ?? run.stalled?.meaning ?? run.refusals[0]?.text;
  return (
    <li>
      <div className="row">
        <ActionIcon size="sm" aria-label={folded ? "Unfold" : "Fold"} aria-expanded={!folded} onClick={toggle}>
          {folded ? <ChevronRight /> : <ChevronDown />}
        </ActionIcon>
        <Heading run={run} needsYou={needsYou} />
      </div>
      {!folded && (
        <ul className="run-steps">
          {[...steps]
            .filter((id) => !run.itemLists.some((list) => id.startsWith(`${list}/`)))
            .map((id) => (
              <StepLine key={id} run={run} id={id} />
            ))}
          {reason && (
            <li className="clip" data-tone="warn">
              <Link className="plain toned" to={`/runs/${run.id}`}>
                {reason}
              </Link>
            </li>
          )}
          {run.outcome && (
            <li className="row">
              <span className="text grow muted">
                <Sentence text={run.outcomeReason} /> {unmergedNote(run)}
              </span>
              {run.branch && <ControlButton name="merge" run={run} size="compact-xs" />}
            </li>
          )}
        </ul>
      )}
    </li>
  );
});

export function InboxBox({ run }: { run: Run }) {
  return (
    <article className="box inbox-run">
      <div className="row">
        <Heading run={run} />
      </div>
      <Attention run={run} />
    </article>
  );
}

export function useListKeys() {
  const move = (by: number) => () => {
    const links = [...document.querySelectorAll<HTMLElement>("a[data-run]")];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
  };
  useHotkeys([
    ["j", move(1)],
    ["k", move(-1)],
  ]);
}

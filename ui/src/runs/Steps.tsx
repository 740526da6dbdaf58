// Each entry into a step: what it reported, what its check measured, and the way to its diff.
import { Button, Title } from "@mantine/core";
import { FileDiff, FlaskConical } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { Link } from "react-router";
import { ownSource, type Run, type StepRecord, useSteps } from "../api/runs";
import { doesWork, titleOf } from "../canvas/team";
import { Pill, Points } from "../parts/basics";
import { Gist, Markdown } from "../parts/Markdown";
import { spellFlag } from "../parts/Pairs";
import { openCheckLog, outcomeOf } from "./CheckLog";
import { ControlButton } from "./controls";
import { currentSteps, doneTone, progressOf, usageOf } from "./standing";

export const QUIET = { size: "compact-xs", variant: "subtle", color: "var(--muted)" };

const STEPS_AT_ONCE = 50;

export const isListed = ({ visit }: StepRecord) =>
  visit.phase !== "blocked" && (doesWork(visit.step) || visit.step.kind === "end");

export function Visit({
  run,
  record: { visit, report, undone },
  latest,
}: {
  run: Run;
  record: StepRecord;
  latest: boolean;
}) {
  const { step, cycle, outgoing } = visit;
  const own = ownSource(visit);
  const check = own?.check;
  const red = check && !check.advisory && check.executed.exitCode !== 0;
  const failed = own?.status === "failed" || red;
  const done = outgoing && own?.status !== "cancelled";
  const tone = undone ? "muted" : failed ? "bad" : done ? doneTone(run) : "muted";
  const current = !undone && visit.phase !== "left" && currentSteps(run).some((each) => each.id === step.id);
  const progress = current ? progressOf(run, step.id) : undefined;
  const answer = outgoing?.exchanges.at(-1);
  const usage = run.usageByStep[step.id];
  const gist = own?.summary ?? answer?.answer;
  function openLogFromPill(event: MouseEvent) {
    if (!(check && (event.target as Element).closest(".pill"))) return;
    event.preventDefault();
    openCheckLog(run.id, check);
  }
  return (
    <details className="visit" open={latest || (step.kind === "end" && !undone)} data-undone={undone || undefined}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a short cut for the pointer; "Check log" serves keys */}
      <summary data-tone={progress?.tone ?? tone} onClick={openLogFromPill}>
        <div className="row">
          <span className="dot" />
          <b className="clip">{step.kind === "end" ? "Final check" : titleOf(step)}</b>
          <span className={`grow clip ${progress ? "toned" : "muted"}`}>
            {progress?.note ?? (undone ? "undone" : cycle > 1 && `cycle ${cycle}`)}
          </span>
          {check && (
            <Pill tone={undone ? "muted" : check.executed.exitCode === 0 ? "good" : "bad"}>
              {step.kind === "command" ? "Command" : check.advisory ? "Advisory check" : "Check"} {outcomeOf(check)}
            </Pill>
          )}
        </div>
        {gist && (
          <div className="muted clip visit-gist">
            <Gist text={gist} />
          </div>
        )}
      </summary>
      <div className="visit-body">
        {own && <Markdown>{own.summary}</Markdown>}
        {step.kind === "end" && <code className="text">{check?.command}</code>}
        {answer && (step.kind === "wait" || own) && (
          <p className="text">
            <span className="muted">{answer.question}</span>
            {"\n"}
            {answer.answer}
          </p>
        )}
        {report?.details && (
          <details>
            <summary className="muted">Details</summary>
            <Markdown>{report.details}</Markdown>
          </details>
        )}
        <Points title="Risks" points={[...(report?.risks ?? []), ...(outgoing?.risks ?? [])]} />
        <Points title="Touched" points={report?.touchedAreas} />
        <Points title="To test" points={report?.testHints} />
        {own && (
          <div className="row wrap muted">
            {Object.entries(outgoing?.flags ?? {}).map(([name, value]) => (
              <code className="text" key={name}>
                {name}: {spellFlag(value)}
              </code>
            ))}
          </div>
        )}
        {usage && step.kind === "agent" && <span className="muted">In all its cycles: {usageOf(usage)}</span>}
        <div className="visit-tools">
          {(visit.before || (step.kind === "team" && step.each && step.keep !== "none" && outgoing)) && (
            <Button
              {...QUIET}
              leftSection={<FileDiff />}
              component={Link}
              to={`/runs/${run.id}?${new URLSearchParams({ tab: "changes", ...(step.kind === "team" ? { step: step.id } : { visit: `${visit.id}` }) })}`}
            >
              Diff
            </Button>
          )}
          {step.kind === "team" && step.each && <ControlButton {...QUIET} name="items" run={run} />}
          {check && (
            <Button {...QUIET} leftSection={<FlaskConical />} onClick={() => openCheckLog(run.id, check)}>
              Check log
            </Button>
          )}
          {visit.checkpoint && !undone && (
            <ControlButton {...QUIET} name="rewind" run={run} step={step.id} cycle={cycle} />
          )}
          {visit.checkpoint && !undone && !run.items.some((item) => step.id.startsWith(`${item.step}/${item.id}/`)) && (
            <ControlButton {...QUIET} name="fork" run={run} step={step.id} cycle={cycle} />
          )}
        </div>
      </div>
    </details>
  );
}

export function Steps({ run }: { run: Run }) {
  const [limit, setLimit] = useState(STEPS_AT_ONCE);
  const all = useSteps(run.id).data?.filter(isListed) ?? [];
  // The steps of an item are listed with it.
  const lists = all.flatMap(({ visit: { step } }) => (step.kind === "team" && step.each ? `${step.id}/` : []));
  const isOfItem = (id: string) => lists.some((list) => id.startsWith(list) && id.includes("/", list.length));
  const records = all.filter(({ visit }) => !isOfItem(visit.step.id));
  const latest = records.findLast(({ report, undone }) => report && !undone);
  return (
    <section className="run-section" aria-label="Steps">
      <div className="row">
        <Title order={2} className="grow">
          Steps
        </Title>
        <ControlButton {...QUIET} name="undo" run={run} />
      </div>
      {records.length > limit && (
        <Button {...QUIET} onClick={() => setLimit(limit * 2)}>
          Show earlier steps
        </Button>
      )}
      {records.slice(-limit).map((record) => (
        <Visit key={record.visit.id} run={run} record={record} latest={record === latest && !run.question} />
      ))}
      {!records.length && <p className="text muted">No step has started.</p>}
    </section>
  );
}

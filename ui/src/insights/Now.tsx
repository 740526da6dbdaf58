// What a run's steps are doing at this moment.
import { Button, Title } from "@mantine/core";
import { FlaskConical } from "lucide-react";
import type { Schemas, Sent } from "../api/client";
import type { Run } from "../api/runs";
import type { Tone } from "../parts/basics";
import { compact } from "../parts/format";
import { openCheckLog } from "../runs/CheckLog";
import { QUIET } from "../runs/Steps";
import { spentOf } from "../runs/standing";
import { useActivity } from "./activity";
import "./now.css";

type Step = Sent<Schemas["StepActivity"]>;

const STEPS_SHOWN = 12;
const TONES: Record<Step["kind"], Tone> = {
  tool: "accent",
  check: "accent",
  thinking: "muted",
  busy: "muted",
  waiting: "warn",
};

const useStepsAtWork = (run: Run) => useActivity(run)?.steps.filter(({ kind }) => kind !== "waiting") ?? [];

function Action({ step }: { step: Step }) {
  return (
    <span className="clip now" data-tone={TONES[step.kind]} title={step.subject || undefined}>
      <span className="toned">{step.doing}</span> <code className="muted">{step.subject}</code>
    </span>
  );
}

/** In one line, what the step or the item at that address is doing. */
export function Now({ run, step }: { run: Run; step: string }) {
  const found = useStepsAtWork(run).find((each) => each.step === step || each.step.startsWith(`${step}/`));
  return found ? <Action step={found} /> : null;
}

export function AtWork({ run }: { run: Run }) {
  const steps = useStepsAtWork(run);
  if (!steps.length) return null;
  return (
    <section className="run-section" aria-label="At work">
      <Title order={2}>At work</Title>
      {steps.slice(0, STEPS_SHOWN).map((step) => (
        <div className="at-work" key={step.step || step.log}>
          <div className="row">
            <b className="clip grow">{[step.step.split("/").at(-2), step.role].filter(Boolean).join(" · ")}</b>
            <span className="muted fixed" title={step.usage.models.join(", ") || undefined}>
              {step.usage.tokens !== null && `${compact(step.usage.tokens)} tokens · `}
              {spentOf(step.usage)}
            </span>
          </div>
          <Action step={step} />
          {step.lines.length > 0 && <pre className="mono muted">{step.lines.join("\n")}</pre>}
          {step.log && (
            <Button
              {...QUIET}
              ml={-7}
              leftSection={<FlaskConical />}
              onClick={() => openCheckLog(run.id, step.log ?? "")}
            >
              Watch the check
            </Button>
          )}
        </div>
      ))}
      {steps.length > STEPS_SHOWN && <p className="muted">and {steps.length - STEPS_SHOWN} more</p>}
    </section>
  );
}

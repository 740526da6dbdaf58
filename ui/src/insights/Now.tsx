// What a run's steps are doing at this moment.
import { Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas, type Sent } from "../api/client";
import { of, type Run } from "../api/runs";
import type { Tone } from "../parts/basics";
import { compact } from "../parts/format";
import { spentOf } from "../runs/standing";
import "./now.css";

type Step = Sent<Schemas["StepActivity"]>;

const LOOK_MS = 1000;
const STEPS_SHOWN = 12;
const TONES: Record<Step["kind"], Tone> = {
  tool: "accent",
  check: "accent",
  thinking: "muted",
  busy: "muted",
  waiting: "warn",
};

/** Nothing announces a change to it, so it is asked for while the run moves and the page is in view. */
export function useActivity(run: Run) {
  const enabled = run.moving && !run.unreachable;
  const { data } = useQuery({
    queryKey: ["activity", run.id],
    queryFn: () => body(api.GET("/api/runs/{run}/activity", of(run.id))),
    refetchInterval: LOOK_MS,
    staleTime: LOOK_MS,
    gcTime: LOOK_MS,
    enabled,
  });
  return enabled ? data : undefined;
}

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
        </div>
      ))}
      {steps.length > STEPS_SHOWN && <p className="muted">and {steps.length - STEPS_SHOWN} more</p>}
    </section>
  );
}

import { Button } from "@mantine/core";
import { SquareTerminal } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useSearchParams } from "react-router";
import { type Run, useSteps } from "../api/runs";
import { placed, titleOf } from "../canvas/team";
import { Empty, type Tone } from "../parts/basics";
import { currentSteps } from "./standing";

const Console = lazy(() => import("../console/Console"));

type Agent = Run["agents"][number];
const ALL = "*";
const TONES: Partial<Record<Agent["console"], Tone>> = {
  working: "accent",
  background: "accent",
  starting: "accent",
  idle: "muted",
  blocked: "warn",
  queued: "warn",
  error: "bad",
};

const nameOf = ({ role, steps }: Pick<Agent, "role" | "steps">) => placed(role, steps[0] ?? "");

/** Those at work, else the one that worked last. The others are folded. */
function activeAgents(run: Run) {
  const busy = run.agents.filter(
    ({ id, console }) => console === "working" || currentSteps(run).some((step) => step.agent === id),
  );
  const last = run.path.map((step) => run.agents.find((agent) => agent.steps.includes(step))).findLast(Boolean);
  return busy.length ? busy : last ? [last] : run.agents.slice(0, 1);
}

export function Consoles({ run }: { run: Run }) {
  const [search, setSearch] = useSearchParams();
  const [typedInto, setTypedInto] = useState<string>();
  const chosen = search.get("agent") ?? "";
  // The run forgets the agents of an item that has closed. Their recordings stay.
  const past = useSteps(run.id).data?.find(({ visit }) => visit.agent === chosen)?.visit.step;
  const agents: Agent[] =
    past?.kind === "agent" && !run.agents.some(({ id }) => id === chosen)
      ? [
          ...run.agents,
          { id: chosen, role: titleOf(past), steps: [past.id], provider: past.provider ?? "", console: "closed" },
        ]
      : run.agents;
  if (!agents.length)
    return (
      <Empty icon={SquareTerminal} title="No console yet">
        Each agent gets one when the run reaches its step.
      </Empty>
    );

  const active = activeAgents(run);
  const shown = agents.filter((agent) =>
    chosen ? [ALL, agent.id].includes(chosen) : active.includes(agent) || agent.id === typedInto,
  );
  const choice = (agent: string, label: string, tone?: Tone) => (
    <Button
      key={agent}
      size="compact-xs"
      className="choice"
      variant="default"
      aria-pressed={chosen === agent}
      leftSection={tone && <span className="dot" data-tone={tone} />}
      onClick={() => setSearch({ tab: "consoles", agent }, { replace: true })}
    >
      {label}
    </Button>
  );
  return (
    <>
      <div className="row run-tools">
        {choice("", "Active")}
        {choice(ALL, "All")}
        {agents.map((agent) => choice(agent.id, nameOf(agent), TONES[agent.console] ?? "muted"))}
      </div>
      <div className="consoles">
        {shown.map(({ id, provider, console, ...agent }) => (
          <section
            key={id}
            aria-label={`Console of ${nameOf(agent)}`}
            onFocus={() => setTypedInto(id)}
            onBlur={() => setTypedInto(undefined)}
          >
            <div className="row console-title">
              <b className="clip">{nameOf(agent)}</b> {provider} · {console}
            </div>
            <Suspense>
              <Console run={run.id} agent={id} />
            </Suspense>
          </section>
        ))}
      </div>
    </>
  );
}

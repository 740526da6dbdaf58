// The controls that need more than a click.
import { NativeSelect, NumberInput, TextInput } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useState } from "react";
import { api, body, tell } from "../api/client";
import { addCycles, control, of, type Run, useTeamOfRun } from "../api/runs";
import { conditionOf, flagsOf, placed, wiresOut } from "../canvas/team";
import { Form } from "../parts/Form";
import { type Pair, Pairs, toFlags } from "../parts/Pairs";
import { budgetOf, usageOf } from "./standing";

export type FormProps = { run: Run; step?: string; cycle?: number; onDone: () => void };

export const told = async (reply: Promise<{ message: string }>) => tell((await reply).message);

export function AddCyclesForm({ run, onDone }: FormProps) {
  const [count, setCount] = useState<number | string>(1);
  return (
    <Form verb="Add cycles" send={() => told(addCycles(run.id, Number(count)))} onDone={onDone}>
      <NumberInput
        data-autofocus
        label="Cycles to add"
        description={`Each step may run ${run.maxCycles} times now.`}
        min={1}
        hideControls
        allowDecimal={false}
        value={count}
        onChange={setCount}
      />
    </Form>
  );
}

export function BudgetForm({ run, onDone }: FormProps) {
  const [totals, change] = useSetState<{ tokens: number | string; costUsd: number | string; time: string }>({
    tokens: "",
    costUsd: "",
    time: "",
  });
  const amount = (name: "tokens" | "costUsd") => ({
    value: totals[name],
    onChange: (total: number | string) => change({ [name]: total }),
    allowNegative: false,
    hideControls: true,
  });
  const given = Object.fromEntries(Object.entries(totals).filter(([, total]) => String(total).trim()));
  return (
    <Form
      verb="Set the budget"
      send={() => told(body(api.POST("/api/runs/{run}/budget", { ...of(run.id), body: given })))}
      onDone={onDone}
      disabled={!Object.keys(given).length}
    >
      <dl className="facts">
        <dt className="muted">Budget</dt>
        <dd className="text">{(run.budget && budgetOf(run.budget)) || "None"}</dd>
        <dt className="muted">Used</dt>
        <dd className="text">{usageOf(run.usage)}</dd>
      </dl>
      <p className="text">Give new totals. An empty one stays as it is.</p>
      <NumberInput data-autofocus label="Tokens" thousandSeparator="," allowDecimal={false} {...amount("tokens")} />
      <NumberInput label="Cost in US dollars" {...amount("costUsd")} />
      <TextInput
        label="Time at work"
        description="Such as 90m or 1h30m."
        value={totals.time}
        onChange={({ target }) => change({ time: target.value })}
      />
    </Form>
  );
}

export function HandoffForm({ run, step: given, onDone }: FormProps) {
  const [step, setStep] = useState(given ?? run.steps[0]?.id);
  const [to, setTo] = useState("");
  const [flags, setFlags] = useState<Pair[]>([]);
  const leaving = wiresOut(useTeamOfRun(run.id).data, step);
  const ways = [...Map.groupBy(leaving, (wire) => wire.to)].map(([value, wires]) => ({
    value,
    label: [value, ...wires.map(conditionOf)].filter(Boolean).join(" · "),
  }));
  const blocked = run.steps.some((each) => each.id === step && each.phase === "blocked");
  return (
    <Form
      verb="Hand off"
      send={() => told(control(run.id, "handoff", { step, to: to || null, flags: toFlags(flags) }))}
      onDone={onDone}
    >
      <NativeSelect
        label="Step"
        data={run.steps.map(({ id, role }) => ({ value: id, label: placed(role, id) }))}
        value={step}
        onChange={(event) => setStep(event.target.value)}
      />
      {blocked ? (
        <p className="text">It runs once more, past its limit of cycles.</p>
      ) : (
        <>
          <NativeSelect
            label="Connection"
            data={[{ value: "", label: "Follow the flags" }, ...ways]}
            value={to}
            onChange={(event) => setTo(event.target.value)}
          />
          <Pairs label="Flags" noun="flag" fresh="true" names={flagsOf(leaving)} pairs={flags} onChange={setFlags} />
        </>
      )}
    </Form>
  );
}

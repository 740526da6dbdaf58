// The controls that need more than a click.
import { NativeSelect } from "@mantine/core";
import { useState } from "react";
import { api, body, tell } from "../api/client";
import { addCycles, control, of, type Run, useTeamOfRun } from "../api/runs";
import { conditionOf, flagsOf, placed, wiresOut } from "../canvas/team";
import { FactList } from "../parts/FactList";
import { Form } from "../parts/Form";
import { DurationField, MoneyField, NumberField, partsOf, TokensField } from "../parts/fields";
import { type Pair, Pairs, toFlags } from "../parts/Pairs";
import { budgetOf, usageOf } from "./standing";

export type FormProps = { run: Run; step?: string; cycle?: number; onDone: () => void };

export const told = async (reply: Promise<{ message: string }>) => tell((await reply).message);

export function AddCyclesForm({ run, onDone }: FormProps) {
  const [count, setCount] = useState<number | undefined>(1);
  return (
    <Form verb="Add cycles" send={() => told(addCycles(run.id, count ?? 1))} onDone={onDone}>
      <NumberField
        focused
        required
        label="Cycles to add"
        description={`Each step may run ${run.maxCycles} times now.`}
        min={1}
        value={count}
        onChange={setCount}
      />
    </Form>
  );
}

export function BudgetForm({ run, onDone }: FormProps) {
  const [totals, setTotals] = useState<{ tokens?: number; costUsd?: number; time?: number }>({});
  const total = partsOf({ value: totals, onChange: (changed) => setTotals(changed ?? {}) });
  return (
    <Form
      verb="Set the budget"
      send={() => told(body(api.POST("/api/runs/{run}/budget", { ...of(run.id), body: totals })))}
      onDone={onDone}
    >
      <FactList facts={{ Budget: (run.budget && budgetOf(run.budget)) || "None", Used: usageOf(run.usage) }} />
      <p className="text">Give new totals. An empty one stays as it is.</p>
      <TokensField focused label="Tokens" above={0} {...total("tokens")} />
      <MoneyField label="Cost" above={0} {...total("costUsd")} />
      <DurationField label="Time at work" above={0} {...total("time")} />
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

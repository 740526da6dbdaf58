import { Button, Checkbox, NativeSelect, Stack } from "@mantine/core";
import { Plus, Trash2 } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";
import { useProject, within } from "../api/project";
import { of, useRun } from "../api/runs";
import { flagsOf, type Team, titleOf } from "../canvas/team";
import { IconButton } from "../parts/basics";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { type Pair, Pairs, toFlags } from "../parts/Pairs";
import { atItsEnd } from "../runs/standing";

type Outcome = { step: string; flags: Pair[] };
type Rehearsed = Sent<Schemas["Rehearsed"]>;

function Outcomes({ team, rows, onChange }: { team: Team; rows: Outcome[]; onChange: (rows: Outcome[]) => void }) {
  const steps = team.nodes.filter(({ kind }) => ["agent", "command", "wait"].includes(kind));
  const tested = (step: string) => flagsOf(team.edges.filter((wire) => wire.from === step));
  const blank = (step: string): Outcome => ({ step, flags: [[tested(step)[0] ?? "", "false"]] });
  const next = rows.at(-1)?.step ?? (steps.find(({ id }) => tested(id).length) ?? steps[0])?.id;
  return (
    <Stack gap="xs">
      {rows.map(({ step, flags }, index) => (
        <Stack key={index} gap="xs" className="box padded" role="group" aria-label={`Outcome ${index + 1}`}>
          <div className="row">
            <NativeSelect
              aria-label="Step"
              data={steps.map((each) => ({ value: each.id, label: titleOf(each) }))}
              value={step}
              onChange={(event) => onChange(rows.with(index, blank(event.target.value)))}
            />
            <span className="muted grow">
              in cycle {rows.slice(0, index + 1).filter((row) => row.step === step).length}
            </span>
            <IconButton label="Remove the outcome" icon={Trash2} onClick={() => onChange(rows.toSpliced(index, 1))} />
          </div>
          <Pairs
            noun="flag"
            fresh="true"
            names={flagsOf(team.edges)}
            pairs={flags}
            onChange={(changed) => onChange(rows.with(index, { step, flags: changed }))}
          />
        </Stack>
      ))}
      <div>
        <Button
          variant="default"
          size="compact-xs"
          leftSection={<Plus />}
          disabled={!next}
          onClick={() => next && onChange([...rows, blank(next)])}
        >
          Add outcome
        </Button>
      </div>
    </Stack>
  );
}

function Progress({ team, rehearsed: { run, verdict } }: { team: Team; rehearsed: Rehearsed }) {
  const live = useRun(run.id).data ?? run;
  const titles = new Map(team.nodes.map((step) => [step.id, titleOf(step)]));
  return (
    <div className="box padded" role="status">
      <p className="text">
        {(verdict ? run : live).path.map((step) => titles.get(step) ?? step).join(" → ") || "Starting…"}
      </p>
      {verdict && (
        <p className="text toned" data-tone={run.outcome === "failed" ? "bad" : atItsEnd(run) ? "muted" : "warn"}>
          {verdict}
        </p>
      )}
    </div>
  );
}

function Rehearsal({ team }: { team: Team }) {
  const project = useProject();
  const [rows, setRows] = useState<Outcome[]>([]);
  const [runChecks, setRunChecks] = useState(false);
  const [rehearsed, show] = useState<Rehearsed>();
  const underWay = useRef<string>(undefined);
  // Closing the dialog ends it.
  useEffect(() => () => void (underWay.current && api.POST("/api/runs/{run}/dismiss", of(underWay.current))), []);

  async function rehearse() {
    show(undefined);
    const byStep = [...Map.groupBy(rows, (row) => row.step)];
    const outcomes = Object.fromEntries(byStep.map(([step, own]) => [step, own.map((row) => toFlags(row.flags))]));
    const run = await body(api.POST("/api/rehearsals", { ...within(project), body: { team, outcomes, runChecks } }));
    underWay.current = run.id;
    let now: Rehearsed = { run, verdict: null };
    for (show(now); !now.verdict; show(now)) now = await body(api.POST("/api/rehearsals/{run}", of(run.id)));
    underWay.current = undefined;
  }

  return (
    <Form verb="Rehearse" send={rehearse}>
      <p className="text muted">
        Scripted agents play the team in a throwaway copy of the project, and no model is called. A step takes the
        shortest way to an end unless you give it outcomes, one for each cycle. Its last holds from then on.
      </p>
      <Outcomes team={team} rows={rows} onChange={setRows} />
      <Checkbox
        label="Really run the checks and commands that no outcome decides"
        checked={runChecks}
        onChange={(event) => setRunChecks(event.target.checked)}
      />
      {rehearsed && <Progress team={team} rehearsed={rehearsed} />}
    </Form>
  );
}

export const openRehearsal = (team: Team) => openDialog(`Rehearse ${team.name}`, () => <Rehearsal team={team} />, "lg");

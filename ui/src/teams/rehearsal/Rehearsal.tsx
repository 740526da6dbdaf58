// The side panel of a rehearsal: what each step is to report, and how it went.
import { Button, Checkbox, NativeSelect, Stack, Title } from "@mantine/core";
import { Plus, Trash2, X } from "lucide-react";
import type { Run } from "../../api/runs";
import { type Team, titleOf } from "../../canvas/team";
import { IconButton, Sentence } from "../../parts/basics";
import { Form } from "../../parts/Form";
import { Pairs } from "../../parts/Pairs";
import { useWhole } from "../levels";
import { nextOutcome, type Outcome, type Player, playersOf } from "./outcomes";
import type { Rehearsing } from "./useRehearsal";

type OutcomesProps = { players: Player[]; rows: Outcome[]; onChange: (rows: Outcome[]) => void };

function Outcomes({ players, rows, onChange }: OutcomesProps) {
  const playerAt = (address?: string) => players.find((each) => each.address === address) ?? (players[0] as Player);
  return (
    <Stack gap="xs">
      {rows.map(({ step, flags }, index) => (
        <Stack key={index} gap="xs" className="box padded" role="group" aria-label={`Outcome ${index + 1}`}>
          <div className="row">
            <NativeSelect
              className="grow"
              aria-label="Step"
              data={players.map(({ address, title }) => ({ value: address, label: title }))}
              value={step}
              onChange={(event) =>
                onChange(rows.with(index, nextOutcome(playerAt(event.target.value), rows.slice(0, index))))
              }
            />
            <span className="muted fixed">
              cycle {rows.slice(0, index + 1).filter((row) => row.step === step).length}
            </span>
            <IconButton label="Remove the outcome" icon={Trash2} onClick={() => onChange(rows.toSpliced(index, 1))} />
          </div>
          <Pairs
            noun="flag"
            fresh="true"
            names={[...new Set(playerAt(step).choices.flatMap((choice) => choice.map(([flag]) => flag)))]}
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
          onClick={() => onChange([...rows, nextOutcome(playerAt(rows.at(-1)?.step), rows)])}
        >
          Add outcome
        </Button>
      </div>
    </Stack>
  );
}

function Progress({ team, run, verdict }: { team: Team; run: Run; verdict?: string | null }) {
  const titles = new Map(team.nodes.map((step) => [step.id, titleOf(step)]));
  const way = run.path.flatMap((step) => titles.get(step) ?? []);
  const stopped = run.steps.find(({ id }) => id === run.stalled?.step && titles.has(id));
  const tone = run.outcome === "failed" ? "bad" : run.outcome && !run.stalled ? undefined : "warn";
  return (
    <div className="box padded" role="status">
      {verdict && (
        <p className="text toned" data-tone={tone}>
          <b>{run.stalled ? `It stopped${stopped ? ` at ${stopped.role}` : ""}. ` : <Sentence text={verdict} />}</b>
          {run.stalled && <Sentence text={run.stalled.meaning} />}
        </p>
      )}
      {verdict && run.stalled?.detail && (
        <p className="text muted">
          <Sentence text={run.stalled.detail} />
        </p>
      )}
      <p className="text">{way.join(" → ") || "Starting…"}</p>
    </div>
  );
}

export function Rehearsal({ team, rehearsal, onClose }: { team: Team; rehearsal: Rehearsing; onClose: () => void }) {
  const { run, verdict } = rehearsal;
  const players = playersOf(useWhole(team).data ?? team);
  const rows = rehearsal.outcomes.filter(({ step }) => players.some(({ address }) => address === step));
  function close() {
    rehearsal.stop();
    onClose();
  }
  return (
    <aside className="panel" aria-label="Rehearsal">
      <div className="row panel-title">
        <Title order={2} className="grow clip">
          Rehearsal
        </Title>
        <IconButton label="End the rehearsal" icon={X} onClick={close} />
      </div>
      <div className="panel-body">
        <Stack gap="sm">
          {run && <Progress team={team} run={run} verdict={verdict} />}
          <Form verb="Play" send={() => rehearsal.play(rows)}>
            <p className="text muted">
              Scripted agents play the team in a throwaway copy of the project, and no model is called.
              {players.length > 0 &&
                " A step takes the shortest way to an end unless you give it outcomes, one for each cycle. Its last holds from then on."}
            </p>
            {players.length > 0 && <Outcomes players={players} rows={rows} onChange={rehearsal.setOutcomes} />}
            <Checkbox
              label="Really run the checks and commands that no outcome decides"
              checked={rehearsal.runChecks}
              onChange={(event) => rehearsal.setRunChecks(event.target.checked)}
            />
          </Form>
        </Stack>
      </div>
    </aside>
  );
}

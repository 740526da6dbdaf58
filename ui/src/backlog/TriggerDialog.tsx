import { useSetState } from "@mantine/hooks";
import { api, body } from "../api/client";
import { ProjectContext } from "../api/project";
import { Composer } from "../parts/Composer";
import { openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { ChoiceField, Columns, Fold, ListField, NumberField, SwitchField, TextField } from "../parts/fields";
import { Mistake } from "../parts/fields/mistakes";
import { InputFields, onlyDeclared, useInputsOf } from "../parts/InputFields";
import { EditingDialog } from "../parts/LeaveGuard";
import { AssigneeField } from "./AssigneeField";
import { inProject, ofTrigger, type Trigger } from "./backlog";
import { editsOf } from "./edits";
import { LOCAL_ZONE, ScheduleFields } from "./schedule";
import { showSecret } from "./secret";

export const KINDS = { schedule: "On a schedule", github: "GitHub webhook", standard: "Standard webhook" };
type Kind = keyof typeof KINDS;

const matching = (pattern: RegExp, otherwise: string) => ({
  read: (text: string) => (pattern.test(text) ? text : text ? new Mistake(otherwise) : undefined),
  spell: String,
});
const NAME = matching(
  /^[\p{L}\p{N}_][\p{L}\p{N}_ .-]{0,63}$/u,
  "Use up to 64 letters, digits, spaces, dots and dashes.",
);
const EVENT = matching(/^[\w-]{1,60}(\.[\w.-]{1,60})?$/, "Write one event, such as issues or issues.opened.");

function TriggerDialog({ project, trigger, onDone }: { project: string; trigger?: Trigger; onDone: () => void }) {
  const first = {
    name: trigger?.name ?? "",
    task: trigger?.task ?? "",
    inputs: trigger?.inputs ?? {},
    team: trigger?.team ?? null,
    agent: trigger?.agent ?? null,
    webhook: trigger?.webhook ?? null,
    cron: trigger?.cron ?? "0 3 * * mon-fri",
    timezone: trigger?.timezone ?? LOCAL_ZONE,
    catchUp: trigger?.catchUp ?? true,
    events: trigger?.events ?? [],
    worktree: trigger?.worktree ?? false,
    perMinute: trigger?.perMinute ?? 5,
    maxOpen: trigger?.maxOpen ?? 10,
  };
  const [typed, change] = useSetState(first);
  const declared = useInputsOf(typed.team);
  const draft = typed.team === first.team ? typed : { ...typed, inputs: onlyDeclared(typed.inputs, declared) };
  const edits = editsOf(first, draft);

  async function save() {
    if (trigger) return body(api.PATCH("/api/triggers/{trigger}", { ...ofTrigger(trigger.id), body: edits }));
    const sent = { ...draft, ...(draft.webhook ? { cron: null, timezone: null } : { events: [] }) };
    const added = await body(api.POST("/api/triggers", { ...inProject(project), body: sent }));
    if (added.secret) showSecret(added);
  }
  const bound = <Name extends keyof typeof first>(name: Name) => ({
    value: draft[name],
    onChange: (value?: (typeof first)[Name]) => change({ [name]: value }),
  });
  const limits = [`${draft.maxOpen} open runs`, ...(draft.webhook ? [`${draft.perMinute} deliveries a minute`] : [])];

  return (
    <EditingDialog
      title={trigger ? `Trigger ${trigger.name}` : "New trigger"}
      unsaved={Object.keys(edits).length > 0}
      onClose={onDone}
    >
      <Form verb={trigger ? "Save" : "Add"} send={save} onDone={onDone} disabled={!(draft.team || draft.agent)}>
        <Columns>
          <TextField required focused label="Name" reading={NAME} {...bound("name")} value={draft.name || undefined} />
          <ChoiceField<Kind>
            label="When"
            options={Object.entries(KINDS).map(([value, label]) => ({ value: value as Kind, label }))}
            disabled={Boolean(trigger)}
            value={draft.webhook ?? "schedule"}
            onChange={(kind) => change({ webhook: kind === "schedule" ? null : kind })}
          />
        </Columns>
        {draft.webhook ? (
          <ListField<string>
            label="Events"
            noun="event"
            description="Such as issues or issues.opened. With none, every event starts a run."
            value={draft.events}
            onChange={(events = []) => change({ events })}
          >
            {(entry) => <TextField bare code reading={EVENT} {...entry} />}
          </ListField>
        ) : (
          <ScheduleFields value={draft} onChange={change} />
        )}
        <AssigneeField label="Starts" none="Choose…" value={draft} onChange={change} />
        <Composer label="Task" value={draft.task} onChange={(task) => change({ task })} />
        <InputFields declared={declared} values={draft.inputs} onChange={(inputs) => change({ inputs })} />
        <SwitchField label="A worktree for each run" {...bound("worktree")} />
        <Fold title="Limits" summary={limits.join(", ")}>
          <Columns>
            <NumberField required label="Open runs, at most" min={1} max={1000} {...bound("maxOpen")} />
            {draft.webhook && (
              <NumberField required label="Deliveries a minute, at most" min={1} max={600} {...bound("perMinute")} />
            )}
          </Columns>
          {!draft.webhook && (
            <SwitchField label="Run once for the times missed while this machine slept" {...bound("catchUp")} />
          )}
        </Fold>
      </Form>
    </EditingDialog>
  );
}

export const openTrigger = (project: string, trigger?: Trigger) =>
  openLayer((close) => (
    <ProjectContext value={project}>
      <TriggerDialog project={project} trigger={trigger} onDone={close} />
    </ProjectContext>
  ));

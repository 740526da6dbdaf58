import {
  Autocomplete,
  Checkbox,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  TagsInput,
  TextInput,
} from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { api, body, type Schemas, type Sent } from "../api/client";
import { ProjectContext } from "../api/project";
import { Composer } from "../parts/Composer";
import { openDialog, openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { InputFields, onlyDeclared, useInputsOf } from "../parts/InputFields";
import { EditingDialog } from "../parts/LeaveGuard";
import { same } from "../parts/values";
import { AssigneeField } from "./AssigneeField";
import { inProject, ofTrigger, type Trigger } from "./backlog";

export const KINDS = { "": "On a schedule", github: "GitHub webhook", standard: "Standard webhook" };

export function showSecret({ name, url, secret }: Sent<Schemas["Revealed"]>) {
  openDialog(`Connect ${name}`, () => (
    <Stack gap="sm">
      <p className="text">Give these to the sender. The secret is shown only this once.</p>
      {Object.entries({ URL: url, Secret: secret }).map(([label, value]) => (
        <TextInput key={label} label={label} readOnly value={value ?? ""} onFocus={({ target }) => target.select()} />
      ))}
    </Stack>
  ));
}

function TriggerDialog({ project, trigger, onDone }: { project: string; trigger?: Trigger; onDone: () => void }) {
  const first = {
    name: trigger?.name ?? "",
    task: trigger?.task ?? "",
    inputs: trigger?.inputs ?? {},
    team: trigger?.team ?? null,
    agent: trigger?.agent ?? null,
    webhook: trigger?.webhook ?? null,
    cron: trigger?.cron ?? "0 3 * * mon-fri",
    timezone: trigger?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    catchUp: trigger?.catchUp ?? true,
    events: trigger?.events ?? [],
    worktree: trigger?.worktree ?? false,
    perMinute: trigger?.perMinute ?? 5,
    maxOpen: trigger?.maxOpen ?? 10,
  };
  const [draft, change] = useSetState(first);
  const declared = useInputsOf(draft.team);

  async function save() {
    const inputs = onlyDeclared(draft.inputs, declared);
    const sent = { ...draft, inputs, ...(draft.webhook ? { cron: null, timezone: null } : { events: [] }) };
    if (trigger) return body(api.PUT("/api/triggers/{trigger}", { ...ofTrigger(trigger.id), body: sent }));
    const added = await body(api.POST("/api/triggers", { ...inProject(project), body: sent }));
    if (added.secret) showSecret(added);
  }
  const count = (name: "perMinute" | "maxOpen", label: string) => (
    <NumberInput
      label={label}
      min={1}
      hideControls
      value={draft[name] || ""}
      onChange={(n) => change({ [name]: Number(n) })}
    />
  );
  const tick = (name: "catchUp" | "worktree", label: string) => (
    <Checkbox label={label} checked={draft[name]} onChange={({ target }) => change({ [name]: target.checked })} />
  );

  return (
    <EditingDialog
      title={trigger ? `Trigger ${trigger.name}` : "New trigger"}
      unsaved={!same(first, draft)}
      onClose={onDone}
    >
      <Form
        verb={trigger ? "Save" : "Add"}
        send={save}
        onDone={onDone}
        disabled={!draft.name || !(draft.team || draft.agent)}
      >
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs">
          <TextInput
            label="Name"
            data-autofocus
            value={draft.name}
            onChange={({ target }) => change({ name: target.value })}
          />
          <NativeSelect
            label="When"
            data={Object.entries(KINDS).map(([value, label]) => ({ value, label }))}
            disabled={Boolean(trigger)}
            value={draft.webhook ?? ""}
            onChange={({ target }) => change({ webhook: (target.value || null) as Trigger["webhook"] })}
          />
          {draft.webhook ? (
            <>
              <TagsInput
                label="Events"
                description="As issues or issues.opened. None: all of them."
                value={draft.events}
                onChange={(events) => change({ events })}
              />
              {count("perMinute", "Deliveries a minute, at most")}
            </>
          ) : (
            <>
              <TextInput
                label="Cron"
                description="Minute, hour, day, month, weekday."
                value={draft.cron}
                onChange={({ target }) => change({ cron: target.value })}
              />
              <Autocomplete
                label="Time zone"
                limit={8}
                data={Intl.supportedValuesOf("timeZone")}
                value={draft.timezone}
                onChange={(timezone) => change({ timezone })}
              />
            </>
          )}
          <AssigneeField label="Starts" none="Choose…" value={draft} onChange={change} />
          {count("maxOpen", "Open runs, at most")}
        </SimpleGrid>
        <Composer label="Task" value={draft.task} onChange={(task) => change({ task })} />
        <InputFields declared={declared} values={draft.inputs} onChange={(inputs) => change({ inputs })} />
        {tick("worktree", "A worktree for each run")}
        {!draft.webhook && tick("catchUp", "Run once for the times missed while this machine slept")}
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

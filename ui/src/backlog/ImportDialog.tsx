import { Button, Group, Input, Stack } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { ChoiceField, Fold, SwitchField } from "../parts/fields";
import { counted } from "../parts/format";
import { AssigneeField, NOBODY } from "./AssigneeField";
import { COLUMN_CHOICES, COLUMN_ORDER, COLUMNS, type Column } from "./backlog";

type Imported = Sent<Schemas["Imported"]>;

const MAX_MIB = 16;

function Account({ imported, onDone }: { imported: Imported; onDone: () => void }) {
  const { tickets, leftOut, omittedFields, notes } = imported;
  const known = tickets.length - imported.new;
  const counts = COLUMN_ORDER.map(
    (column) => [tickets.filter((each) => each.column === column).length, column] as const,
  );
  const where = counts.filter(([count]) => count).map(([count, column]) => `${count} in ${COLUMNS[column]}`);
  const reasons = [...new Set(leftOut.map(({ reason }) => reason))];
  return (
    <Stack gap="sm">
      <p className="text" role="status">
        <b>{counted(imported.new, "new ticket")}</b>
        {known > 0 && `, and ${known} already here`}
        {where.length > 0 && `: ${where.join(", ")}`}.
      </p>
      {notes.map((note, index) => (
        <p className="text toned" data-tone="warn" key={index}>
          {note}
        </p>
      ))}
      <div>
        {reasons.map((reason) => {
          const titles = leftOut.filter((each) => each.reason === reason).map(({ title }) => title);
          return (
            <Fold key={reason} title={`${titles.length} left out`} summary={reason}>
              <p className="text">{titles.join("\n")}</p>
            </Fold>
          );
        })}
        {omittedFields.length > 0 && (
          <Fold title={`${counted(omittedFields.length, "field")} left out`} summary="the tracker's bookkeeping">
            <p className="text">{omittedFields.join(", ")}</p>
          </Fold>
        )}
      </div>
      <Group justify="end">
        <Button onClick={onDone}>Done</Button>
      </Group>
    </Stack>
  );
}

/** A browser refuses to read a file that has changed since it was chosen, and `fetch` would blame the network. */
async function contentOf(file: File) {
  if (file.size > MAX_MIB * 2 ** 20) throw new Error(`The file is over ${MAX_MIB} MiB. Import it in parts.`);
  return file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
  });
}

function ImportForm({ project, onDone }: { project: string; onDone: () => void }) {
  const [file, setFile] = useState<File>();
  const [imported, setImported] = useState<Imported>();
  const [options, change] = useSetState({ ...NOBODY, column: undefined as Column | undefined, worktree: false });
  async function send() {
    const [content, params] = [file && (await contentOf(file)), { query: { project, ...options } }];
    setImported(await body(api.POST("/api/tickets/import", { params, body: "", bodySerializer: () => content })));
  }
  if (imported) return <Account imported={imported} onDone={onDone} />;
  return (
    <Form verb="Import" send={send} disabled={!file}>
      <Input.Wrapper
        size="xs"
        label="CSV or JSON file"
        id="ticket-file"
        description="A list of your own, or an export from GitHub, GitLab, Jira, Linear or Trello."
      >
        <input
          id="ticket-file"
          type="file"
          onClick={({ currentTarget }) => {
            currentTarget.value = ""; // else choosing the same file again is no change
            setFile(undefined);
          }}
          onChange={({ target }) => setFile(target.files?.[0])}
        />
      </Input.Wrapper>
      <AssigneeField label="For unassigned tickets" none="Nobody yet" value={options} onChange={change} />
      <ChoiceField
        label="Column, where the file does not say"
        description="What is closed, archived or rejected never becomes work."
        unset="To do, or Backlog for an unknown state"
        options={COLUMN_CHOICES}
        value={options.column}
        onChange={(column) => change({ column })}
      />
      <SwitchField
        label="A worktree for each ticket"
        value={options.worktree}
        onChange={(worktree) => change({ worktree })}
      />
    </Form>
  );
}

export const openImport = (project: string) =>
  openDialog("Import tickets", (close) => <ImportForm project={project} onDone={close} />);

import { FolderPlus } from "lucide-react";
import { useState } from "react";
import { api, body, tell } from "../api/client";
import { type Place, reread, useProject, useProviders, useSettings, within } from "../api/project";
import { Empty, Loaded } from "../parts/basics";
import { Form } from "../parts/Form";
import { LeaveGuard } from "../parts/LeaveGuard";
import { SchemaFields } from "../parts/SchemaFields";
import { type Schema, useFieldsOf } from "../parts/schema";
import { same, type Values } from "../parts/values";
import { CheckFields } from "../teams/CheckFields";

const isTable = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Only what the person changed is sent, so an edit of another key in the file is kept. */
function mergePatch(before: Values, after: Values): Values {
  const changed = Object.keys({ ...before, ...after }).filter((key) => !same(before[key], after[key]));
  return Object.fromEntries(
    changed.map((key) => {
      const [old, next] = [before[key], after[key]];
      return [key, isTable(old) && isTable(next) ? mergePatch(old, next) : (next ?? null)];
    }),
  );
}

/** A check that has no options is written as its bare command. */
const asTable = (check: unknown) => (typeof check === "string" ? { command: check } : (check as Values | undefined));
const asWritten = (check: Values | null) => (check && Object.keys(check).length > 1 ? check : check?.command);

const inheriting = (fields: Record<string, Schema>, from: Values) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, { ...field, default: from[name] ?? field.default }]),
  );

export function SettingsFile({ scope }: { scope: Place }) {
  const project = useProject();
  const settings = useSettings();
  const described = useFieldsOf("Settings");
  const providers = useProviders().data?.map(({ name }) => name);
  const fields = { ...described, provider: { ...described?.provider, enum: providers } };
  const [draft, setDraft] = useState<{ before: Values; after: Values }>();
  const changes = draft ? mergePatch(draft.before, draft.after) : {};
  const unsaved = Object.keys(changes).length > 0;

  async function save() {
    await body(api.PATCH("/api/settings", { ...within(project), body: { scope, changes } }));
    await reread("settings");
    setDraft(undefined);
    tell("The settings are saved.");
  }
  return (
    <Loaded query={settings}>
      {({ user, project: own, projectKeys }) => {
        const file = scope === "global" ? user : own;
        if (!file)
          return (
            <Empty icon={FolderPlus} title="No project">
              Add one from the menu at the top.
            </Empty>
          );
        const values = draft?.after ?? file.written;
        const change = (after: Values) => setDraft({ before: draft?.before ?? file.written, after });
        return (
          <div className="box padded settings">
            <Form
              verb="Save"
              send={save}
              disabled={!unsaved}
              beside={<code className="muted grow text">{file.path}</code>}
            >
              {file.problem && (
                <p className="text toned" data-tone="bad">
                  {file.problem}
                </p>
              )}
              <CheckFields
                description="A run has passed only if this passes on its final files."
                placeholder={String(asTable(user.written.check)?.command ?? "pytest -q")}
                check={asTable(values.check)}
                onChange={(check) => change({ ...values, check: asWritten(check) })}
              />
              <SchemaFields
                except={["check"]}
                fields={scope === "global" ? fields : inheriting(fields, user.written)}
                only={scope === "project" ? projectKeys : undefined}
                values={values}
                onChange={change}
              />
            </Form>
            <LeaveGuard unsaved={unsaved} />
          </div>
        );
      }}
    </Loaded>
  );
}

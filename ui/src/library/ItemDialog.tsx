import { TextInput } from "@mantine/core";
import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { type Place, reread, useProject, within } from "../api/project";
import type { Step } from "../canvas/team";
import { Composer } from "../parts/Composer";
import { openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { EditingDialog } from "../parts/LeaveGuard";
import { PlaceField, usePlace } from "../parts/PlaceField";
import { AgentFields } from "../teams/AgentFields";

export type ItemKind = "agents" | "skills" | "prompts";
/** A saved item, or what a new one starts from. */
type Item = { id?: string; scope?: Place; revision?: string; text?: string; step?: Step | null };

export const NOUNS = { agents: "agent", skills: "skill", prompts: "prompt" };
const SKILL_EXAMPLE = "---\ndescription: When an agent should use this\n---\nWhat it should know and do.";

function ItemDialog({ kind, item, onClose }: { kind: ItemKind; item: Item; onClose: () => void }) {
  const project = useProject();
  const [name, setName] = useState(item.id ?? "");
  const [scope, setScope] = usePlace(item.scope);
  const [first] = useState({ text: item.text ?? "", step: item.step ?? ({ id: "agent", kind: "agent" } as Step) });
  const [content, setContent] = useState(first);
  const inPlace = name === item.id && scope === item.scope;

  async function save() {
    const common = { name, scope, baseRevision: inPlace ? item.revision : null };
    if (kind === "agents") {
      await body(
        api.PUT("/api/library/agents", {
          ...within(project),
          body: { ...common, step: content.step as Schemas["AgentSave"]["step"] },
        }),
      );
    } else {
      const params = { path: { kind }, query: { project } };
      await body(api.PUT("/api/library/{kind}", { params, body: { ...common, text: content.text } }));
    }
    await reread(kind);
  }

  return (
    <EditingDialog title={item.id ?? `New ${NOUNS[kind]}`} unsaved={content !== first} onClose={onClose}>
      <Form verb={item.id && !inPlace ? "Save as a copy" : "Save"} send={save} onDone={onClose} disabled={!name.trim()}>
        <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
        <PlaceField value={scope} onChange={setScope} />
        {kind === "agents" ? (
          <AgentFields step={content.step} onChange={(step) => setContent({ ...content, step })} />
        ) : (
          <Composer
            label={kind === "skills" ? "SKILL.md" : "Text"}
            rows={8}
            placeholder={kind === "skills" ? SKILL_EXAMPLE : undefined}
            value={content.text}
            onChange={(text) => setContent({ ...content, text })}
          />
        )}
      </Form>
    </EditingDialog>
  );
}

export const openItem = (kind: ItemKind, item: Item = {}) =>
  openLayer((close) => <ItemDialog kind={kind} item={item} onClose={close} />);

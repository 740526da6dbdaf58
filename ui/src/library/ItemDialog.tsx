import { Button, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas, tell } from "../api/client";
import { type Place, reread, useProject, within } from "../api/project";
import type { Step } from "../canvas/team";
import { Composer } from "../parts/Composer";
import { openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { pointAtMistake } from "../parts/fields";
import { EditingDialog } from "../parts/LeaveGuard";
import { PlaceField, usePlace } from "../parts/PlaceField";
import { AgentFields } from "../teams/AgentFields";

export type ItemKind = "agents" | "skills" | "prompts";
/** A saved item, or what a new one starts from. */
type Item = { id?: string; scope?: Place; revision?: string; text?: string; step?: Step | null };

export const NOUNS = { agents: "agent", skills: "skill", prompts: "prompt" };
const SKILL_EXAMPLE = "---\ndescription: When an agent should use this\n---\nWhat it should know and do.";
const FOLLOWERS = {
  project: "This project's teams and saved agents get the new name too.",
  global: "Global teams and saved agents get the new name too, and so do this project's. Other projects' do not.",
};

function ItemDialog({ kind, item, onClose }: { kind: ItemKind; item: Item; onClose: () => void }) {
  const project = useProject();
  const [name, setName] = useState(item.id ?? "");
  const [scope, setScope] = usePlace(item.scope);
  const [first] = useState({ text: item.text ?? "", step: item.step ?? ({ id: "agent", kind: "agent" } as Step) });
  const [content, setContent] = useState(first);
  const was = item.id && item.scope ? { name: item.id, scope: item.scope } : undefined;
  const moved = name !== (item.id ?? "") || (was !== undefined && scope !== was.scope);

  async function save(asCopy = false) {
    const common = { name: name.trim(), scope, ...(!asCopy && { was, baseRevision: item.revision }) };
    if (kind === "agents") {
      await body(
        api.PUT("/api/library/agents", {
          ...within(project),
          body: { ...common, step: content.step as Schemas["AgentSave"]["step"] },
        }),
      );
    } else {
      const params = { path: { kind }, query: { project } };
      const saved = await body(api.PUT("/api/library/{kind}", { params, body: { ...common, text: content.text } }));
      if (saved.leftBehind.length) tell(`Still loading ${was?.name}: ${saved.leftBehind.join(", ")}.`, false);
    }
    await reread(kind);
  }

  const copying = useMutation({ mutationFn: () => save(true), onSuccess: onClose });
  const copy = was && moved && (
    <Button variant="default" loading={copying.isPending} onClick={() => pointAtMistake() || copying.mutate()}>
      Save as a copy
    </Button>
  );

  return (
    <EditingDialog
      title={item.id ?? `New ${NOUNS[kind]}`}
      unsaved={content !== first || (moved && was !== undefined)}
      onClose={onClose}
    >
      <Form verb="Save" send={() => save()} beside={copy} onDone={onClose} disabled={!name.trim()}>
        <TextInput
          data-autofocus
          label="Name"
          description={
            was && name !== was.name && kind === "skills" && FOLLOWERS[was.scope === scope ? scope : "project"]
          }
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <PlaceField value={scope} onChange={setScope} />
        {kind === "agents" ? (
          <AgentFields value={content.step} onChange={(step = content.step) => setContent({ ...content, step })} />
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

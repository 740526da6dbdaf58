import { Menu, Textarea, TextInput } from "@mantine/core";
import { BookText, Save } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { reread, useProject, useTexts } from "../api/project";
import { IconButton } from "../parts/basics";
import { openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { EditingDialog } from "../parts/LeaveGuard";
import { PlaceField, usePlace } from "../parts/PlaceField";

/** The text is in a plain field, since a composer would offer this dialog again. */
function SavePromptDialog({ initial, onClose }: { initial: string; onClose: () => void }) {
  const project = useProject();
  const [name, setName] = useState("");
  const [scope, setScope] = usePlace();
  const [text, setText] = useState(initial);

  async function save() {
    const params = { path: { kind: "prompts" as const }, query: { project } };
    await body(api.PUT("/api/library/{kind}", { params, body: { name, scope, text, baseRevision: null } }));
    await reread("prompts");
  }

  return (
    <EditingDialog title="New prompt" unsaved={text !== initial} onClose={onClose}>
      <Form verb="Save" send={save} onDone={onClose} disabled={!name.trim()}>
        <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
        <PlaceField value={scope} onChange={setScope} />
        <Textarea label="Text" rows={8} value={text} onChange={(event) => setText(event.target.value)} />
      </Form>
    </EditingDialog>
  );
}

export function PromptMenu({ text, onInsert }: { text: string; onInsert: (text: string) => void }) {
  const prompts = useTexts("prompts").data?.filter((prompt) => !prompt.hidden) ?? [];
  return (
    <Menu>
      <Menu.Target>
        <IconButton label="Saved prompts" icon={BookText} />
      </Menu.Target>
      <Menu.Dropdown mah="50dvh" style={{ overflow: "auto" }}>
        <Menu.Label>{prompts.length ? "Insert" : "No saved prompts yet"}</Menu.Label>
        {prompts.map((prompt) => (
          <Menu.Item key={prompt.path} onClick={() => onInsert(prompt.text)}>
            {prompt.id}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item
          leftSection={<Save />}
          onClick={() => openLayer((close) => <SavePromptDialog initial={text} onClose={close} />)}
        >
          Save this text as a prompt…
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

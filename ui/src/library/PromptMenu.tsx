import { Menu } from "@mantine/core";
import { BookText, Save } from "lucide-react";
import { useTexts } from "../api/project";
import { IconButton } from "../parts/basics";
import { openItem } from "./ItemDialog";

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
        <Menu.Item leftSection={<Save />} onClick={() => openItem("prompts", { text })}>
          Save this text as a prompt…
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

import { Button, UnstyledButton } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { BookOpen, BookText, BookUser, Plus, Trash2 } from "lucide-react";
import { useParams } from "react-router";
import { api, body, type Schemas, type Sent } from "../api/client";
import { reread, useProject, useSavedAgents, useTexts } from "../api/project";
import { Empty, IconButton, Loaded, Pill, Screen, Sentence } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { words } from "../parts/format";
import { Sections } from "../parts/Sections";
import { type ItemKind, NOUNS, openItem } from "./ItemDialog";

type Item = Sent<Schemas["SavedItem"]> & Partial<Pick<Sent<Schemas["SavedAgent"]>, "step">>;

const NAMES = { agents: "Saved agents", skills: "Skills", prompts: "Saved prompts" };
const EMPTY = {
  agents: [
    BookUser,
    "A role with its CLI, model, instructions and variables. A step that is filled from one takes a copy.",
  ],
  skills: [BookOpen, "A SKILL.md that an agent loads before it starts. Give it to a step under Skills."],
  prompts: [BookText, "Text that you use often. Insert it into a task, an answer or a step's instructions."],
} as const;

function ItemRow({ kind, item }: { kind: ItemKind; item: Item }) {
  const project = useProject();
  const remove = () =>
    confirm(`Delete ${item.id}?`, `This removes ${item.path}.`, "Delete", async () => {
      const params = { path: { kind, scope: item.scope, name: item.id }, query: { project } };
      await body(api.DELETE("/api/library/{kind}/{scope}/{name}", { params }));
      await reread(kind);
    });
  const about = item.step
    ? [item.step.role, item.step.provider, item.step.instructions].filter(Boolean).join(" · ")
    : item.description || item.text;
  return (
    <li className="row">
      <UnstyledButton className="grow" disabled={Boolean(item.problem)} onClick={() => openItem(kind, item)}>
        <div className="row">
          <b className="clip">{item.id}</b>
          <Pill>{words(item.scope)}</Pill>
          {item.hidden && <Pill>Replaced by the project's</Pill>}
        </div>
        {item.problem ? (
          <div className="toned text" data-tone="bad">
            <Sentence text={item.problem} />
          </div>
        ) : (
          <div className="muted clip">{about}</div>
        )}
      </UnstyledButton>
      <IconButton label={`Delete ${item.id}`} icon={Trash2} onClick={remove} />
    </li>
  );
}

export default function LibraryScreen() {
  const { kind: named = "" } = useParams();
  const kind = (named in NAMES ? named : "agents") as ItemKind;
  const lists: Record<ItemKind, UseQueryResult<Item[]>> = {
    agents: useSavedAgents(),
    skills: useTexts("skills"),
    prompts: useTexts("prompts"),
  };
  const [icon, purpose] = EMPTY[kind];
  return (
    <Screen
      title="Library"
      tools={
        <Button leftSection={<Plus />} onClick={() => openItem(kind)}>
          New {NOUNS[kind]}
        </Button>
      }
    >
      <Sections base="/library" names={NAMES} current={kind}>
        <Loaded query={lists[kind]}>
          {(items) =>
            items.length ? (
              <ul className="box list">
                {items.map((item) => (
                  <ItemRow key={item.path} kind={kind} item={item} />
                ))}
              </ul>
            ) : (
              <Empty icon={icon} title={`No ${NAMES[kind].toLowerCase()} yet`}>
                {purpose}
              </Empty>
            )
          }
        </Loaded>
      </Sections>
    </Screen>
  );
}

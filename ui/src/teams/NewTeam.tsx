import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { reread, type TeamDocument, useProject, within } from "../api/project";
import type { Team } from "../canvas/team";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { PlaceField, usePlace } from "../parts/PlaceField";

type Listed = Schemas["TeamReference"] & { name: string };
/** A draft comes with the text of its file, for the comments. */
type Origin = { copyOf?: Listed; draft?: { team: Team; baseText: string } };

export const teamPath = ({ scope, id }: Schemas["TeamReference"]) => `/teams/${scope}/${encodeURIComponent(id)}`;

function useOpening() {
  const navigate = useNavigate();
  return (file: TeamDocument) => {
    reread("teams");
    navigate(teamPath(file), { state: "kept" });
  };
}

function NewTeam({ copyOf, draft, onDone }: Origin & { onDone: () => void }) {
  const project = within(useProject());
  const open = useOpening();
  const original = copyOf ?? draft?.team;
  const [name, setName] = useState(original ? `${original.name} copy` : "");
  const [scope, setScope] = usePlace();

  async function create() {
    const source = copyOf && { scope: copyOf.scope, id: copyOf.id };
    const request = draft
      ? api.POST("/api/teams/copy", { ...project, body: { name, scope, ...draft } })
      : api.POST("/api/teams", { ...project, body: { name, scope, copyOf: source } });
    open(await body(request));
  }
  return (
    <Form verb={original ? "Duplicate" : "Create"} send={create} onDone={onDone} disabled={!name.trim()}>
      <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      <PlaceField value={scope} onChange={setScope} />
    </Form>
  );
}

export function openNewTeam(origin: Origin = {}) {
  const original = origin.copyOf ?? origin.draft?.team;
  openDialog(original ? `Duplicate ${original.name}` : "New team", (close) => <NewTeam {...origin} onDone={close} />);
}

function Conversion({ roo, onDone }: { roo: Listed; onDone: () => void }) {
  const params = { path: { team: roo.id }, query: { project: useProject() } };
  const open = useOpening();
  const [scope, setScope] = usePlace();
  const convert = async () => open(await body(api.POST("/api/teams/roo/{team}/convert", { params, body: { scope } })));
  return (
    <Form verb="Convert" send={convert} onDone={onDone}>
      <p className="text">
        You get a team that behaves the same, and that you can edit. The original file stays as it is.
      </p>
      <PlaceField value={scope} onChange={setScope} />
    </Form>
  );
}

export const openConversion = (roo: Listed) =>
  openDialog(`Convert ${roo.name}`, (close) => <Conversion roo={roo} onDone={close} />);

import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { reread, useProject, within } from "../api/project";
import type { Team } from "../canvas/team";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { PlaceField, usePlace } from "../parts/PlaceField";

type Origin = { copyOf?: Schemas["TeamReference"] & { name: string }; draft?: Team };

export const teamPath = ({ scope, id }: Schemas["TeamReference"]) => `/teams/${scope}/${encodeURIComponent(id)}`;

function NewTeam({ copyOf, draft, onDone }: Origin & { onDone: () => void }) {
  const project = useProject();
  const navigate = useNavigate();
  const original = copyOf ?? draft;
  const [name, setName] = useState(original ? `${original.name} copy` : "");
  const [scope, setScope] = usePlace();

  async function create() {
    const source = copyOf && { scope: copyOf.scope, id: copyOf.id };
    // A draft with errors is refused before any file is made for it.
    if (draft) await body(api.POST("/api/teams/one-off", { ...within(project), body: { team: draft } }));
    const file = await body(api.POST("/api/teams", { ...within(project), body: { name, scope, copyOf: source } }));
    if (draft) {
      const params = { path: { scope, team: file.id }, query: { project } };
      await body(
        api.PUT("/api/teams/{scope}/{team}", {
          params,
          body: { team: { ...draft, name }, baseRevision: file.revision },
        }),
      );
    }
    reread("teams");
    navigate(teamPath(file), { state: draft && "kept" });
  }
  return (
    <Form verb={copyOf ? "Duplicate" : "Create"} send={create} onDone={onDone} disabled={!name.trim()}>
      <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      <PlaceField value={scope} onChange={setScope} />
    </Form>
  );
}

export const openNewTeam = (origin: Origin = {}) =>
  openDialog(origin.copyOf ? `Duplicate ${origin.copyOf.name}` : "New team", (close) => (
    <NewTeam {...origin} onDone={close} />
  ));

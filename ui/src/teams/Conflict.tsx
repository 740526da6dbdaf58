import { Button } from "@mantine/core";
import { GitCompare } from "lucide-react";
import type { TeamDocument } from "../api/project";
import type { Team } from "../canvas/team";
import { confirm } from "../parts/dialogs";
import { showFile } from "./FileText";
import { openNewTeam } from "./NewTeam";
import type { Saving } from "./useSaving";

/** The file and the draft have both changed. Neither gives way until the person says which. */
export function Conflict({
  file,
  team,
  saving,
  gone,
}: {
  file: TeamDocument;
  team: Team;
  saving: Saving;
  gone: boolean;
}) {
  const overwrite = () =>
    confirm(
      "Overwrite the file?",
      "What was changed in the file since you opened it is replaced by your version.",
      "Overwrite",
      async () => saving.saveOver(file.revision),
    );
  const news = gone
    ? "The file was deleted."
    : file.team
      ? "The file changed while you were editing."
      : "The file changed, and can no longer be read as a team.";
  return (
    <div className="banner row wrap" data-tone="warn" role="alert">
      <GitCompare />
      <span style={{ flex: "1 1 240px" }}>{news} Your version is still here.</span>
      {!gone && (
        <Button variant="default" onClick={() => showFile(file)}>
          See the file
        </Button>
      )}
      {!gone && file.team && (
        <Button variant="default" title="Undo brings your version back" onClick={saving.takeFile}>
          Take the file's
        </Button>
      )}
      <Button variant="default" onClick={gone ? () => saving.saveOver(null) : overwrite}>
        {gone ? "Save it again" : "Overwrite…"}
      </Button>
      <Button onClick={() => openNewTeam({ draft: team })}>Save mine as a copy…</Button>
    </div>
  );
}

import "./teams.css";
import { Button, Menu, Title } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { ReactFlowProvider } from "@xyflow/react";
import { Copy, Drama, Ellipsis, FileCode, FlaskConical, History, Play } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { Refusal, type Schemas } from "../api/client";
import { type TeamDocument, useProject, useTeam } from "../api/project";
import type { Team } from "../canvas/team";
import { IconButton, Loaded, Pill, Screen } from "../parts/basics";
import { counted, words } from "../parts/format";
import { LeaveGuard } from "../parts/LeaveGuard";
import { openNewRun } from "../runs/NewRun";
import { Conflict } from "./Conflict";
import { FileText, showFile } from "./FileText";
import { useJudgement } from "./Findings";
import { openNewTeam } from "./NewTeam";
import { openRehearsal } from "./Rehearsal";
import { openTrial } from "./Trial";
import { useDraft } from "./useDraft";
import { useSaving } from "./useSaving";
import { Workbench } from "./Workbench";

function Editor({ file, first, gone }: { file: TeamDocument; first: Team; gone: boolean }) {
  const project = useProject();
  const draft = useDraft(first);
  const { team } = draft;
  const saving = useSaving(file, team, draft.edit);
  const judgement = useJudgement(team);
  const errors = judgement.findings.filter((finding) => finding.severity === "error").length;
  const locked = file.scope !== "project" && file.scope !== "global";
  const canSave = saving.unsaved && !errors && !saving.busy;
  const save = () => canSave && saving.save().catch(() => {}); // the refusal is shown where all are
  useHotkeys([["mod+s", save]], []);

  return (
    <>
      <div className="bar row wrap">
        <Link className="plain muted desk-only" to="/teams">
          Teams /
        </Link>
        <Title order={1} fz="lg" className="clip">
          {team.name}
        </Title>
        <Pill>{locked ? `${words(file.scope)}, read-only` : words(file.scope)}</Pill>
        <span role="status" className="row" style={{ marginRight: "auto" }}>
          {errors > 0 && <Pill tone="bad">{counted(errors, "error")}</Pill>}
          {!locked && <span className="muted">{saving.unsaved ? "Unsaved" : "Saved"}</span>}
        </span>
        <Menu>
          <Menu.Target>
            <IconButton label="More" icon={Ellipsis} />
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item leftSection={<Drama />} disabled={errors > 0} onClick={() => openRehearsal(team)}>
              Rehearse…
            </Menu.Item>
            <Menu.Item leftSection={<FlaskConical />} disabled={errors > 0 || !project} onClick={() => openTrial(team)}>
              Try the checks…
            </Menu.Item>
            <Menu.Item
              leftSection={<Copy />}
              onClick={() => openNewTeam(saving.unsaved ? { draft: team } : { copyOf: file })}
            >
              Duplicate…
            </Menu.Item>
            <Menu.Item leftSection={<FileCode />} onClick={() => showFile(file)}>
              See the file
            </Menu.Item>
            <Menu.Item
              leftSection={<History />}
              component={Link}
              to={`/runs?${new URLSearchParams({ team: file.name })}`}
            >
              Past runs
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
        <Button
          variant="default"
          leftSection={<Play />}
          disabled={errors > 0}
          onClick={() => openNewRun(saving.unsaved ? { draft: team } : { path: file.path })}
        >
          {saving.unsaved ? "Run without saving" : "Run"}
        </Button>
        {locked ? (
          <Button onClick={() => openNewTeam({ copyOf: file })}>Duplicate to edit</Button>
        ) : (
          <Button disabled={!canSave} onClick={save}>
            Save
          </Button>
        )}
      </div>
      {(saving.conflict || gone) && <Conflict file={file} team={team} saving={saving} gone={gone} />}
      <ReactFlowProvider>
        <Workbench draft={draft} judgement={judgement} locked={locked} />
      </ReactFlowProvider>
      <LeaveGuard unsaved={saving.unsaved} />
    </>
  );
}

/** A file that breaks while it is open must not take the draft with it. */
function Opened({ file, gone }: { file: TeamDocument; gone: boolean }) {
  const [first, setFirst] = useState(file.team);
  if (!first && file.team) setFirst(file.team);
  if (first) return <Editor file={file} first={first} gone={gone} />;
  return (
    <Screen title={file.name}>
      <p className="text">This file cannot be drawn. Mend it in your editor, and the canvas opens here.</p>
      <FileText file={file} />
    </Screen>
  );
}

export default function TeamScreen() {
  const path = useParams() as { scope: Schemas["Scope"]; team: string };
  const query = useTeam(path);
  const gone = query.error instanceof Refusal && query.error.status === 404;
  return <Loaded query={query}>{(file) => file && <Opened key={file.path} file={file} gone={gone} />}</Loaded>;
}

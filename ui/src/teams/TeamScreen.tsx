import "./teams.css";
import { Button, Menu, Title } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { ReactFlowProvider } from "@xyflow/react";
import { Copy, Drama, Ellipsis, FileCode, FlaskConical, History, Play, RotateCcw } from "lucide-react";
import { type ComponentProps, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link, useParams } from "react-router";
import { Refusal, type Schemas, tell } from "../api/client";
import { type TeamDocument, useProject, useTeam } from "../api/project";
import { IconButton, Loaded, Pill, Screen } from "../parts/basics";
import { unlessCovered } from "../parts/Dialog";
import { HeldBack, pointAtMistake, useHeldBackCount } from "../parts/fields";
import { counted, words } from "../parts/format";
import { LeaveGuard } from "../parts/LeaveGuard";
import { openNewRun } from "../runs/NewRun";
import { Conflict } from "./Conflict";
import { FileText, showFile } from "./FileText";
import { useJudgement } from "./Findings";
import { keptDraft, versionOf } from "./keptDrafts";
import { openConversion, openNewTeam } from "./NewTeam";
import { openTrial } from "./Trial";
import { useDraft } from "./useDraft";
import { useSaving } from "./useSaving";
import { Workbench } from "./Workbench";

/** Whatever takes the draft must not leave out what a field shows but could not read. */
const unlessMistaken = (act: () => void) => () => pointAtMistake() || act();

type EditorProps = { file: TeamDocument; gone: boolean; draftKey: string; first: Parameters<typeof useDraft>[1] };

function Editor({ file, gone, draftKey, first }: EditorProps) {
  const project = useProject();
  const draft = useDraft(draftKey, first);
  const { team } = draft;
  const [heldBack, countHeldBack] = useHeldBackCount();
  const unsaved = draft.unsaved || gone || heldBack > 0;
  const saving = useSaving(file, draft);
  const judgement = useJudgement(team);
  const [rehearsing, setRehearsing] = useState(0);
  const errors = judgement.findings.filter((finding) => finding.severity === "error").length;
  const locked = file.scope !== "project" && file.scope !== "global";
  const inConflict = gone || !file.team || Boolean(draft.behind);
  const canSave = unsaved && !errors && !saving.busy && !inConflict;

  const save = unlessMistaken(() => {
    if (canSave) saving.save();
    else if (unsaved && !saving.busy)
      tell(`Not saved. ${errors ? "Mend the errors" : "See to the file's changes"} first.`);
  });
  const asDraft = draft.unsaved || inConflict;
  const duplicate = unlessMistaken(() =>
    openNewTeam(asDraft ? { draft: { team, baseText: draft.earlierText ?? draft.base.text } } : { copyOf: file }),
  );
  const run = unlessMistaken(() => openNewRun(asDraft ? { draft: team, draftId: file.id } : { path: file.path }));
  const rehearse = unlessMistaken(() => setRehearsing(rehearsing + 1));
  // A step's id is taken when its field is left. So the field is left, and the draft saved once it has that.
  const [saveRequests, setSaveRequests] = useState(0);
  const saveOnRequest = useEffectEvent(save);
  useEffect(() => void (saveRequests && saveOnRequest()), [saveRequests]);
  function leaveAndSave() {
    const focused = document.activeElement as HTMLElement | null;
    focused?.blur();
    focused?.focus();
    setSaveRequests(saveRequests + 1);
  }
  useHotkeys([["mod+s", unlessCovered(leaveAndSave)]], []);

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
          {!locked && <span className="muted">{unsaved ? "Unsaved" : "Saved"}</span>}
        </span>
        <Menu>
          <Menu.Target>
            <IconButton label="More" icon={Ellipsis} />
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item
              leftSection={<FlaskConical />}
              disabled={errors > 0 || !project}
              onClick={unlessMistaken(() => openTrial(team))}
            >
              Try the checks…
            </Menu.Item>
            <Menu.Item leftSection={<Copy />} onClick={duplicate}>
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
            {draft.unsaved && (
              <Menu.Item leftSection={<RotateCcw />} onClick={draft.discard}>
                Discard my edits
              </Menu.Item>
            )}
          </Menu.Dropdown>
        </Menu>
        <Button variant="default" leftSection={<Drama />} disabled={errors > 0} onClick={rehearse}>
          Rehearse
        </Button>
        <Button variant="default" leftSection={<Play />} disabled={errors > 0} onClick={run}>
          {asDraft ? "Run without saving" : "Run"}
        </Button>
        {file.scope === "roo" && <Button onClick={() => openConversion(file)}>Convert to edit</Button>}
        {locked && file.scope !== "roo" && <Button onClick={duplicate}>Duplicate to edit</Button>}
        {!locked && (
          <Button disabled={!canSave} onClick={save}>
            Save
          </Button>
        )}
      </div>
      {!locked && <Conflict file={file} saving={saving} gone={gone} onCopy={duplicate} />}
      <ReactFlowProvider>
        <HeldBack value={countHeldBack}>
          <Workbench
            draft={draft}
            judgement={judgement}
            locked={locked}
            rehearsing={rehearsing}
            onEndRehearsal={() => setRehearsing(0)}
          />
        </HeldBack>
      </ReactFlowProvider>
      <LeaveGuard unsaved={draft.unsaved} />
    </>
  );
}

/** A file that breaks while it is open must not take the draft with it. */
function Opened({ file, gone, draftKey }: Omit<ComponentProps<typeof Editor>, "first">) {
  const [first, setFirst] = useState(() => keptDraft(draftKey));
  const base = versionOf(file);
  if (!first && base) setFirst({ team: base.team, base });
  if (first) return <Editor file={file} gone={gone} draftKey={draftKey} first={first} />;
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
  const project = useProject();
  const draftKey = JSON.stringify(["draft", path.scope === "global" || project, path.scope, path.team]);
  // A query that never had data drops its error while it is read again.
  const failedBefore = query.isPending && query.errorUpdateCount > 0;
  const gone = failedBefore || (query.error instanceof Refusal && query.error.status === 404);
  // A draft outlasts a reload even where its file is gone by then.
  const kept = useMemo(() => keptDraft(draftKey)?.base as TeamDocument | undefined, [draftKey]);
  const file = query.data ?? kept;
  if (file) return <Opened key={draftKey} file={file} gone={gone} draftKey={draftKey} />;
  return <Loaded query={query}>{() => null}</Loaded>;
}

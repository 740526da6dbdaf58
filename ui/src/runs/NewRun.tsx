import { NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { api, body, complain, type Schemas, tell } from "../api/client";
import {
  type ListedTeam,
  ProjectContext,
  useProject,
  useProjects,
  useProviders,
  useTeam,
  useTeams,
  within,
} from "../api/project";
import { control } from "../api/runs";
import type { Team } from "../canvas/team";
import { Problem } from "../parts/basics";
import { Composer } from "../parts/Composer";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { InputFields, missingInputs, onlyDeclared } from "../parts/InputFields";
import { useOnPhone } from "../parts/phone";
import { SetUpCard } from "../setup/SetUpCard";
import { FirstProject } from "../shell/ProjectMenu";
import { type AtEnd, AtEndField } from "./landingForms";
import { FirstFetch } from "./noSandbox";

/** A saved team to offer first, or one that runs without being saved. */
type Origin = { path?: string; draft?: Team; draftId?: string };
type Start = Schemas["Start"];

const WORKSPACES = [
  { value: "auto", label: "Project, unless busy" },
  { value: "worktree", label: "A worktree of its own" },
  { value: "share", label: "Project, even if busy" },
];
export const HANDOFFS = [
  { value: "", label: "As the team says" },
  { value: "manual", label: "Manual: wait for me" },
  { value: "auto", label: "Automatic" },
];

function Started({ run }: { run: string }) {
  return (
    <>
      The run has started.{" "}
      <a className="toned" data-tone="accent" href={`/runs/${run}`} target="_blank" rel="noreferrer">
        Watch it in a new tab
      </a>
    </>
  );
}

/** For a project that has run none yet and has no team of its own. */
const FIRST_TEMPLATE = "build-then-verify";

function usualTeam(teams: ListedTeam[]) {
  const sound = teams.filter(({ errors }) => !errors);
  const own = sound.find(({ lastUsed, scope }) => lastUsed || scope !== "template");
  return own ?? sound.find(({ id }) => id === FIRST_TEMPLATE) ?? sound[0];
}

function NewRun({ path, draft, draftId, onDone, where }: Origin & { onDone: () => void; where: ReactNode }) {
  const project = useProject();
  const navigate = useNavigate();
  const listing = useTeams();
  const providers = useProviders().data?.filter((each) => each.installed) ?? [];
  const onPhone = useOnPhone();
  // It outlives the dialog, so that a stray Escape costs nothing.
  const [task, setTask] = useSessionStorage({ key: "task", defaultValue: "", getInitialValueInEffect: false });
  const [chosen, choose] = useState({
    path,
    ticket: "",
    issue: "",
    provider: "",
    check: "",
    workspace: "auto",
    handoff: onPhone ? "manual" : "",
  });
  const [atEnd, setAtEnd] = useState<AtEnd>("wait");
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [tried, setTried] = useState(false);
  const merge = atEnd === "merge";
  const onEnd = atEnd === "pr" || atEnd === "watch" ? atEnd : null;
  const workspace = merge ? "worktree" : chosen.workspace;
  const teams = (listing.data?.teams ?? []).toSorted((a, b) => (b.lastUsed ?? "").localeCompare(a.lastUsed ?? ""));
  const team = teams.find((each) => each.path === chosen.path) ?? usualTeam(teams);
  const saved = useTeam(team && { scope: team.scope, team: team.id }).data?.team;
  const lacksTask = (draft ?? saved)?.needsTask && !chosen.ticket && !task.trim() && !chosen.issue.trim();
  const tickets =
    useQuery({
      queryKey: ["tickets", "to start", project],
      queryFn: () => body(api.GET("/api/tickets", { params: { query: { project: project ?? "" } } })),
      select: (all) => all.filter(({ column, run, waitingFor }) => column !== "done" && !run && !waitingFor.length),
      enabled: Boolean(project) && !draft,
    }).data ?? [];
  const declared = (draft ?? saved)?.inputs;
  const inputs = { ...tickets.find(({ id }) => id === chosen.ticket)?.inputs, ...onlyDeclared(typed, declared) };
  const missing = missingInputs(inputs, declared);
  if (!project) return <FirstProject />;

  const start = async () => {
    setTried(true);
    if (lacksTask || missing.length) return;
    const oneOff =
      draft && (await body(api.POST("/api/teams/one-off", { ...within(project), body: { team: draft, id: draftId } })));
    const launch: Start = {
      team: oneOff?.path ?? (team?.hidden ? team.path : team?.id) ?? "",
      folder: project,
      task,
      issue: chosen.issue.trim() || null,
      onEnd,
      inputs,
      check: chosen.check.trim() || null,
      provider: chosen.provider || null,
      handoff: (chosen.handoff || null) as Start["handoff"],
      workspace: workspace as Start["workspace"],
    };
    const assignment = {
      team: launch.team,
      inputs,
      provider: launch.provider,
      handoff: launch.handoff,
      onEnd,
      worktree: launch.workspace === "worktree",
    };
    const run = await (chosen.ticket
      ? body(api.POST("/api/tickets/{ticket}/start", { params: { path: { ticket: chosen.ticket } }, body: assignment }))
      : body(api.POST("/api/runs", { body: launch })));
    if (!chosen.ticket) setTask("");
    if (merge || atEnd === "finish") await control(run.id, "finish", { onceEnded: true, merge }).catch(complain);
    // Going to the run would cost the unsaved edits that it is trying out.
    if (draft) tell(<Started run={run.id} />, false);
    else navigate(`/runs/${run.id}`);
    onDone();
  };
  const choice = (name: keyof typeof chosen) => ({
    value: chosen[name],
    onChange: (event: { target: { value: string } }) => choose({ ...chosen, [name]: event.target.value }),
  });

  return (
    <Form verb="Start" send={start} disabled={!draft && !team} beside={where}>
      <SetUpCard />
      {!chosen.ticket && (
        <Composer
          label="Task"
          placeholder="What should the team do?"
          rows={5}
          focused
          value={task}
          error={tried && lacksTask ? "This team needs a task. Say what it should do." : undefined}
          onChange={setTask}
        />
      )}
      {!chosen.ticket && (
        <TextInput
          label="GitHub issue"
          description="The team resolves it, and its pull request closes it. A task adds to it."
          placeholder="Its number or address"
          {...choice("issue")}
        />
      )}
      {!draft && tickets.length > 0 && (
        <NativeSelect
          label="Or assign a ticket"
          data={[{ value: "", label: "No ticket" }, ...tickets.map(({ id, title }) => ({ value: id, label: title }))]}
          {...choice("ticket")}
        />
      )}
      {!draft && (
        <NativeSelect
          label="Team"
          description={team?.description}
          data={teams.map((each) => ({
            value: each.path,
            label: `${each.name} (${each.scope})`,
            disabled: each.errors > 0,
          }))}
          {...choice("path")}
          value={team?.path}
        />
      )}
      <InputFields declared={declared} values={inputs} onChange={setTyped} missing={tried ? missing : []} />
      <Problem error={listing.error} />
      <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="xs">
        <NativeSelect
          label="Provider"
          data={[
            { value: "", label: "As the team says" },
            ...providers.map(({ name, title }) => ({ value: name, label: title })),
          ]}
          {...choice("provider")}
        />
        <NativeSelect label="Workspace" data={WORKSPACES} {...choice("workspace")} value={workspace} disabled={merge} />
        <NativeSelect label="Hand-off" data={HANDOFFS} {...choice("handoff")} />
      </SimpleGrid>
      <SimpleGrid cols={2} spacing="xs">
        <AtEndField withPullRequests value={atEnd} onChange={setAtEnd} />
        {!chosen.ticket && (
          <TextInput
            label="Check"
            description="Replaces the project's check for this run."
            placeholder="pytest -q"
            {...choice("check")}
          />
        )}
      </SimpleGrid>
      <FirstFetch />
    </Form>
  );
}

/** It begins on the page's project, and stays on the one that it names. */
function InProject(props: Origin & { onDone: () => void }) {
  const ofPage = useProject();
  const [chosen, choose] = useState(ofPage);
  const project = chosen ?? ofPage;
  const present = useProjects().data?.filter(({ missing }) => !missing) ?? [];
  const where = (
    <NativeSelect
      mr="auto"
      maw="60%"
      aria-label="Project to run in"
      data={present.map(({ path, name }) => ({ value: path, label: `In ${name}` }))}
      value={project}
      disabled={Boolean(props.draft)}
      onChange={({ target }) => choose(target.value)}
    />
  );
  return (
    <ProjectContext value={project}>
      <NewRun key={project} {...props} where={where} />
    </ProjectContext>
  );
}

export const openNewRun = (origin: Origin = {}) =>
  openDialog(
    origin.draft ? `Run ${origin.draft.name} without saving` : "New run",
    (close) => <InProject {...origin} onDone={close} />,
    "lg",
  );

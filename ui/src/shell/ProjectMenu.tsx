import { Button, Menu, TextInput } from "@mantine/core";
import { Check, ChevronsUpDown, FolderMinus, FolderPlus } from "lucide-react";
import { useEffect, useState } from "react";
import { useLocation, useMatch, useNavigate } from "react-router";
import { api, body } from "../api/client";
import { reread, useProject, useProjects } from "../api/project";
import { useKnownRun } from "../api/runs";
import { Empty } from "../parts/basics";
import { confirm, openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { baseName } from "../parts/format";

/**
 * That of the run on screen. Otherwise each tab keeps its own, and starts on the one used last.
 * A switch is a navigation, so unsaved edits can hold it.
 */
export function useChosenProject() {
  const projects = useProjects();
  const { state, search } = useLocation();
  const run = useKnownRun(useMatch("/runs/:run/*")?.params.run ?? "");
  const filter = new URLSearchParams(search).get("project");
  const wanted: unknown[] = [run?.project, filter, state?.project, sessionStorage.getItem("project")];
  const present = projects.data?.filter((each) => !each.missing) ?? [];
  const project = (wanted.flatMap((path) => present.filter((each) => each.path === path))[0] ?? present[0])?.path;
  // A run that was started elsewhere may have added its project.
  const isUnlisted = run && projects.data && !projects.data.some(({ path }) => path === run.project);
  useEffect(() => {
    if (isUnlisted) reread("projects");
  }, [isUnlisted]);
  useEffect(() => {
    if (project) sessionStorage.setItem("project", project);
  }, [project]);
  return { project, known: projects.isFetched };
}

function useSwitch() {
  const navigate = useNavigate();
  const section = useLocation().pathname.split("/")[1];
  return (project: string) => navigate(`/${section}`, { state: { project } });
}

function AddProject({ onDone }: { onDone?: () => void }) {
  const [path, setPath] = useState("");
  const switchTo = useSwitch();
  async function add() {
    const project = await body(api.POST("/api/projects", { body: { path: path.trim() } }));
    await reread("projects");
    switchTo(project.path);
  }
  return (
    <Form verb="Add project" send={add} onDone={onDone} disabled={!path.trim()}>
      <TextInput
        data-autofocus
        label="Folder"
        description="A git repository on the machine that runs teamrun."
        placeholder="~/code/my-app"
        value={path}
        onChange={(event) => setPath(event.target.value)}
      />
    </Form>
  );
}

/** In the place of whatever needs a project, while there is none. */
export function FirstProject() {
  return (
    <div className="first-project">
      <Empty icon={FolderPlus} title="Add a project first">
        Runs, tickets and triggers belong to a project.
      </Empty>
      <AddProject />
    </div>
  );
}

function forget(path: string) {
  confirm(`Forget ${baseName(path)}?`, "It leaves this list. Its files and its runs stay.", "Forget", async () => {
    await body(api.POST("/api/projects/forget", { body: { path } }));
    await reread("projects");
  });
}

export function ProjectMenu() {
  const project = useProject();
  const projects = useProjects();
  const switchTo = useSwitch();
  return (
    <Menu position="bottom-start" onOpen={projects.refetch}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="var(--mantine-color-text)"
          px={6}
          maw="min(200px, 32vw)"
          rightSection={<ChevronsUpDown />}
        >
          <span className="clip">{project ? baseName(project) : "No project"}</span>
        </Button>
      </Menu.Target>
      <Menu.Dropdown maw="90vw" mah="80dvh" style={{ overflow: "auto" }}>
        {projects.data?.map(({ path, name, missing }) => (
          <Menu.Item
            key={path}
            rightSection={path === project && <Check />}
            onClick={() => (missing ? forget(path) : switchTo(path))}
          >
            {name}
            <div className="muted mono text">{missing ? `${path} is gone` : path}</div>
          </Menu.Item>
        ))}
        <Menu.Item
          leftSection={<FolderPlus />}
          onClick={() => openDialog("Add a project", (close) => <AddProject onDone={close} />)}
        >
          Add a project…
        </Menu.Item>
        {project && (
          <Menu.Item leftSection={<FolderMinus />} onClick={() => forget(project)}>
            Forget this project…
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

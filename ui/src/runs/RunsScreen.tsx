import { Button, Checkbox, NativeSelect, Title } from "@mantine/core";
import { Activity, Play } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { useProjects, useTeams } from "../api/project";
import { isClosed, type Run, useInbox, useRuns } from "../api/runs";
import { Empty, Loaded, Screen } from "../parts/basics";
import { openNewRun } from "./NewRun";
import { RunBox, useListKeys } from "./RunBox";

const PAGE = 30;

function NoRuns({ filtered }: { filtered: boolean }) {
  if (filtered)
    return (
      <Empty icon={Activity} title="No run matches">
        Choose another project or team.
      </Empty>
    );
  const actions = (
    <div className="row">
      <Button leftSection={<Play />} onClick={() => openNewRun()}>
        Start a run
      </Button>
      <Button variant="default" component={Link} to="/teams">
        See the teams
      </Button>
    </div>
  );
  return (
    <Empty icon={Activity} title="No runs yet" action={actions}>
      Give a task to a team, and follow its agents here. To watch one without an account, run <code>teamrun demo</code>.
    </Empty>
  );
}

export function RunsScreen() {
  const [search, setSearch] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const project = search.get("project") || undefined;
  const team = search.get("team") || undefined;
  const dismissed = Boolean(search.get("dismissed"));
  const query = useRuns({ project, team, dismissed, limit });
  const inbox = useInbox().data ?? [];
  const projects = useProjects().data ?? [];
  const teams = new Set([
    ...(useTeams().data?.teams.map(({ name }) => name) ?? []),
    ...(query.data?.map((run) => run.team) ?? []),
    ...(team ? [team] : []),
  ]);
  useListKeys();

  const filter = (name: string, value: string) =>
    setSearch({ ...Object.fromEntries(search), [name]: value }, { replace: true });
  const tools = (
    <>
      <Checkbox
        className="desk-only"
        label="Dismissed too"
        checked={dismissed}
        onChange={(event) => filter("dismissed", event.target.checked ? "yes" : "")}
      />
      <NativeSelect
        w="min(160px, 38vw)"
        aria-label="Project"
        data={[
          { value: "", label: "All projects" },
          ...projects.map(({ path, name }) => ({ value: path, label: name })),
        ]}
        value={project ?? ""}
        onChange={(event) => filter("project", event.target.value)}
      />
      <NativeSelect
        w="min(160px, 38vw)"
        aria-label="Team"
        data={[{ value: "", label: "All teams" }, ...teams]}
        value={team ?? ""}
        onChange={(event) => filter("team", event.target.value)}
      />
    </>
  );
  const needsYou = (run: Run) => inbox.some(({ id }) => id === run.id);
  const group = (title: string, runs: Run[]) =>
    runs.length > 0 && (
      <>
        <Title order={2} c="dimmed">
          {title}
        </Title>
        <ul className="box list">
          {runs.map((run) => (
            <RunBox key={run.id} run={run} needsYou={needsYou(run)} />
          ))}
        </ul>
      </>
    );
  // A run that has waited for weeks must not sink below the page's end.
  const withOlder = (runs: Run[]) =>
    project || team ? runs : [...runs, ...inbox.filter((run) => !runs.some(({ id }) => id === run.id))];

  return (
    <Screen title="Runs" tools={tools}>
      <Loaded query={query}>
        {(runs) =>
          runs.length ? (
            <>
              {group(
                "Live",
                withOlder(runs).filter((run) => !isClosed(run)),
              )}
              {group(
                "To merge",
                withOlder(runs).filter((run) => isClosed(run) && needsYou(run)),
              )}
              {group(
                "History",
                runs.filter((run) => isClosed(run) && !needsYou(run)),
              )}
              {runs.length >= limit && (
                <Button variant="default" loading={query.isPlaceholderData} onClick={() => setLimit(limit * 2)}>
                  Show older runs
                </Button>
              )}
            </>
          ) : (
            <NoRuns filtered={Boolean(project ?? team)} />
          )
        }
      </Loaded>
    </Screen>
  );
}

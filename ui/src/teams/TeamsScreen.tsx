import "./teams.css";
import { Button, Checkbox, NativeSelect, TextInput, Title } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Copy, FileInput, Play, Plus, Search, Trash2, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, tell } from "../api/client";
import { type ListedTeam, reread, useProject, useTeams, within } from "../api/project";
import { Ago } from "../parts/Ago";
import { Empty, IconButton, Loaded, Pill, Screen } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { counted, words } from "../parts/format";
import { openNewRun } from "../runs/NewRun";
import { Fill } from "./Findings";
import { openConversion, openNewTeam, teamPath } from "./NewTeam";

const ORDERS: Record<string, (a: ListedTeam, b: ListedTeam) => number> = {
  "Last used": (a, b) => (b.lastUsed ?? "").localeCompare(a.lastUsed ?? ""),
  "Longest unused": (a, b) => (a.lastUsed ?? "").localeCompare(b.lastUsed ?? ""),
  Name: (a, b) => a.name.localeCompare(b.name),
};

function TeamRow({ team, ticked, onTick }: { team: ListedTeam; ticked: boolean; onTick: (ticked: boolean) => void }) {
  return (
    <li className="row">
      <Checkbox
        aria-label={`Select ${team.name}`}
        mr={4}
        checked={ticked}
        disabled={team.scope === "roo"}
        title={team.scope === "roo" ? "Phased teams are only read" : undefined}
        onChange={(event) => onTick(event.target.checked)}
      />
      <div className="grow">
        <div className="row wrap">
          <Link className="plain clip" to={teamPath(team)}>
            <b>{team.name}</b>
          </Link>
          {team.scope !== "template" && <Pill>{words(team.scope)}</Pill>}
          {team.hidden && <Pill>Shadowed by a team of the same id</Pill>}
          {team.errors > 0 && <Pill tone="bad">{counted(team.errors, "error")}</Pill>}
          {team.warnings > 0 && <Pill tone="warn">{counted(team.warnings, "warning")}</Pill>}
        </div>
        <div className="muted clip">{team.description}</div>
      </div>
      <span className="muted fixed desk-only">
        {counted(team.steps, "step")} · {team.lastUsed ? <Ago when={team.lastUsed} /> : "never run"}
      </span>
      {team.scope === "roo" ? (
        <IconButton label={`Convert ${team.name}`} icon={FileInput} onClick={() => openConversion(team)} />
      ) : (
        <IconButton label={`Duplicate ${team.name}`} icon={Copy} onClick={() => openNewTeam({ copyOf: team })} />
      )}
      <IconButton
        label={`Run ${team.name}`}
        icon={Play}
        disabled={team.errors > 0}
        onClick={() => openNewRun({ path: team.path })}
      />
    </li>
  );
}

export default function TeamsScreen() {
  const project = useProject();
  const listing = useTeams();
  const [search, setSearch] = useState("");
  const [order, setOrder] = useState("Last used");
  const [ticks, setTicks] = useState<string[]>([]);
  const restoring = useMutation({
    mutationFn: () => body(api.POST("/api/teams/restore", within(project))),
    onSuccess(restored) {
      tell(`Restored ${counted(restored.length, "template")}.`);
      reread("teams");
    },
  });
  const shown = (listing.data?.teams ?? [])
    .filter((team) => team.name.toLowerCase().includes(search.toLowerCase()))
    .sort(ORDERS[order]);
  const ticked = shown.filter((team) => ticks.includes(team.path));
  const own = shown.filter((team) => team.scope !== "template");

  function remove() {
    confirm(
      `Delete ${counted(ticked.length, "team")}?`,
      `${ticked.map((team) => team.name).join("\n")}\n\nTheir live runs are cancelled. The work of those runs stays.`,
      "Delete",
      async () => {
        await body(
          api.POST("/api/teams/delete", {
            ...within(project),
            body: { teams: ticked.map(({ scope, id }) => ({ scope, id })) },
          }),
        );
        setTicks([]);
        await reread("teams");
      },
    );
  }
  const rows = (teams: ListedTeam[]) =>
    teams.length > 0 && (
      <ul className="box list">
        {teams.map((team) => (
          <TeamRow
            key={team.path}
            team={team}
            ticked={ticked.includes(team)}
            onTick={(on) => setTicks(on ? [...ticks, team.path] : ticks.filter((path) => path !== team.path))}
          />
        ))}
      </ul>
    );
  const tools = (
    <>
      {ticked.length > 0 && (
        <Button color="red.9" leftSection={<Trash2 />} onClick={remove}>
          Delete {ticked.length}…
        </Button>
      )}
      <TextInput
        className="desk-only"
        aria-label="Find a team"
        placeholder="Find a team"
        leftSection={<Search />}
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      <NativeSelect
        aria-label="Order"
        data={Object.keys(ORDERS)}
        value={order}
        onChange={(event) => setOrder(event.target.value)}
      />
      <Button leftSection={<Plus />} onClick={() => openNewTeam()}>
        New team
      </Button>
    </>
  );

  return (
    <Screen title="Teams" tools={tools}>
      <Loaded query={listing}>
        {({ fill }) => (
          <>
            {rows(own) || (
              <div className="box">
                <Empty icon={Workflow} title={search ? "None of your teams has that name" : "No teams of your own yet"}>
                  A team is a graph of agent steps. Run a template as it is, or duplicate one and make it yours.
                </Empty>
              </div>
            )}
            <div className="row">
              <Title order={2} mr="auto">
                Templates
              </Title>
              <Button variant="subtle" color="var(--muted)" onClick={() => restoring.mutate()}>
                Restore deleted
              </Button>
            </div>
            {rows(shown.filter((team) => team.scope === "template"))}
            <Fill fill={fill} />
          </>
        )}
      </Loaded>
    </Screen>
  );
}

// What narrows a list. It is kept in the address, so that Back returns to the same list.
import { Button, NativeSelect, TextInput } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { useProjects, useTeams } from "../../api/project";
import type { Run } from "../../api/runs";
import { unlessCovered } from "../../parts/Dialog";
import { baseName } from "../../parts/format";
import { GROUP_NAMES, GROUPS, mentions, type Placed } from "./groups";

const MAX_SEARCH = 200;
type Name = "search" | "project" | "team" | "group" | "dismissed";

export function useFilters() {
  const [address, setAddress] = useSearchParams();
  const get = (name: Name) => address.get(name) || undefined;
  // The address changes a moment after a key is pressed, which is too late for a text field.
  const [search, setSearch] = useState(get("search") ?? "");
  const [project, team] = [get("project"), get("team")];
  function set(name: Name, value: string) {
    if (name === "search") setSearch(value);
    const entries = Object.entries({ ...Object.fromEntries(address), search, [name]: value });
    setAddress(
      entries.filter(([, each]) => each),
      { replace: true },
    );
  }
  // Another machine's project is known by the name of its folder.
  const isInProject = (run: Run) =>
    !project || run.project === project || (run.machine !== null && baseName(run.project) === baseName(project));
  return {
    search,
    project,
    team,
    group: get("group"),
    dismissed: Boolean(get("dismissed")),
    set,
    keeps: (run: Run) =>
      isInProject(run) && (!team || run.team.toLowerCase() === team.toLowerCase()) && mentions(run, search),
  };
}
export type Filters = ReturnType<typeof useFilters>;

export function GroupFilter({ placed, filters }: { placed: Placed[]; filters: Filters }) {
  const groups = Map.groupBy(placed, ({ group }) => group);
  return GROUP_NAMES.filter((name) => groups.has(name) || name === filters.group).map((name) => {
    const { title, icon: Icon, tone } = GROUPS[name];
    return (
      <Button
        key={name}
        size="compact-xs"
        className="choice"
        variant="default"
        aria-pressed={filters.group === name}
        leftSection={<Icon className="toned" data-tone={tone} />}
        onClick={() => filters.set("group", filters.group === name ? "" : name)}
      >
        {title} {groups.get(name)?.length ?? 0}
      </Button>
    );
  });
}

export function FilterFields({ runs, filters }: { runs: Run[]; filters: Filters }) {
  const field = useRef<HTMLInputElement>(null);
  const projects = useProjects().data ?? [];
  const saved = useTeams().data?.teams.filter(({ lastUsed }) => lastUsed) ?? [];
  const teams = new Set([...runs.map(({ team }) => team), ...saved.map(({ name }) => name), filters.team ?? []].flat());
  const focus = unlessCovered(() => field.current?.select());
  useHotkeys([
    ["/", focus],
    ["shift+/", focus],
  ]);
  return (
    <>
      <TextInput
        ref={field}
        className="triage-search"
        aria-label="Search"
        placeholder="Search"
        maxLength={MAX_SEARCH}
        leftSection={<Search />}
        value={filters.search}
        onChange={({ target }) => filters.set("search", target.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Escape") filters.set("search", "");
          if (["Escape", "Enter"].includes(key)) currentTarget.blur();
        }}
      />
      {(projects.length > 1 || filters.project) && (
        <NativeSelect
          className="triage-filter"
          aria-label="Project"
          data={[
            { value: "", label: "All projects" },
            ...projects.map(({ path, name }) => ({ value: path, label: name })),
          ]}
          value={filters.project ?? ""}
          onChange={({ target }) => filters.set("project", target.value)}
        />
      )}
      <NativeSelect
        className="triage-filter"
        aria-label="Team"
        data={[{ value: "", label: "All teams" }, ...[...teams].sort()]}
        value={filters.team ?? ""}
        onChange={({ target }) => filters.set("team", target.value)}
      />
    </>
  );
}

import { NativeSelect } from "@mantine/core";
import { useProviders, useSavedAgents, useTeams } from "../api/project";
import { baseName } from "../parts/format";

export type Assignee = { team: string | null; agent: string | null };
type Props = { label: string; none: string; value: Assignee; onChange: (value: Assignee) => void };

export const NOBODY: Assignee = { team: null, agent: null };

export function AssigneeName({ of: { team, agent } }: { of: Assignee }) {
  const teams = useTeams().data?.teams;
  const clis = useProviders().data;
  if (team) return teams?.find(({ id }) => id === team)?.name ?? baseName(team);
  return clis?.find(({ name }) => name === agent)?.title ?? agent ?? "Unassigned";
}

/** A team, a saved agent, or a CLI on its own. */
export function AssigneeField({ label, none, value: { team, agent }, onChange }: Props) {
  const teams = useTeams().data?.teams.filter((each) => !each.hidden) ?? [];
  const saved = useSavedAgents().data?.filter((each) => !each.hidden) ?? [];
  const clis = useProviders().data?.filter((each) => each.installed && !saved.some(({ id }) => id === each.name)) ?? [];
  const groups = [
    { group: "Teams", items: teams.map(({ id, name }) => ({ value: `team:${id}`, label: name })) },
    { group: "Saved agents", items: saved.map(({ id }) => ({ value: `agent:${id}`, label: id })) },
    { group: "One agent", items: clis.map(({ name, title }) => ({ value: `agent:${name}`, label: title })) },
  ].filter(({ items }) => items.length);
  const value = team ? `team:${team}` : agent ? `agent:${agent}` : "";
  const listed = !value || groups.some(({ items }) => items.some((item) => item.value === value));
  return (
    <NativeSelect
      label={label}
      data={[{ value: "", label: none }, ...(listed ? [] : [{ value, label: team ?? agent ?? "" }]), ...groups]}
      value={value}
      onChange={({ target }) => {
        const [, kind, name] = /^(team|agent):(.*)/.exec(target.value) ?? [];
        onChange(kind ? { ...NOBODY, [kind]: name } : NOBODY);
      }}
    />
  );
}

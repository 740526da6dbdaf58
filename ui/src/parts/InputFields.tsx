// The values of a team's inputs, wherever a run is started or planned.
import { Textarea } from "@mantine/core";
import { useTeam, useTeams } from "../api/project";
import type { Team } from "../canvas/team";
import { without } from "./values";

type Values = Record<string, string>;
type Declared = Team["inputs"];

/** Undefined until the team has been read, and for one that is in no list. */
export function useInputsOf(id: string | null) {
  const listed = useTeams().data?.teams.find((each) => each.id === id && !each.hidden);
  const inputs = useTeam(listed && { scope: listed.scope, team: listed.id }).data?.team?.inputs;
  return id ? inputs : {};
}

/** Without those typed for a team that was chosen earlier. */
export const onlyDeclared = (values: Values, declared?: Declared) =>
  declared ? Object.fromEntries(Object.entries(values).filter(([name]) => name in declared)) : values;

export const missingInputs = (values: Values, declared: Declared = {}) =>
  Object.keys(declared).filter((name) => declared[name]?.default == null && !(name in values));

type Props = { declared?: Declared; values: Values; onChange: (values: Values) => void; missing?: string[] };

export function InputFields({ declared = {}, values, onChange, missing = [] }: Props) {
  return Object.entries(declared).map(([name, input]) => (
    <Textarea
      key={name}
      label={name}
      description={input.description}
      placeholder={input.default ?? "Needed"}
      autosize
      maxRows={6}
      error={missing.includes(name) && "This team needs a value here."}
      value={values[name] ?? ""}
      onChange={({ target }) => onChange(target.value ? { ...values, [name]: target.value } : without(values, name))}
    />
  ));
}

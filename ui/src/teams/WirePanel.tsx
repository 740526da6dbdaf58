import { flagsOf, type Step, type Team, type Wire } from "../canvas/team";
import { type Bound, ChoiceField, Columns, FlagsField, Fold, type Option, partsOf, TextField } from "../parts/fields";
import { stepOptions } from "./StepPanel";

const MATCHES: Option<"all" | "any">[] = [
  { value: "all", label: "All of these hold" },
  { value: "any", label: "Any of these holds" },
];

function flagsOfCheck(step?: Step) {
  const check = step?.kind === "command" ? step.run : step?.check;
  if (!check || step?.kind === "team") return [];
  return [(typeof check === "object" && check.flag) || "checkPassed", "checkTimedOut"];
}

export function WirePanel({ team, ...bound }: Bound<Wire> & { value: Wire; team: Team }) {
  const field = partsOf(bound);
  const wire = bound.value;
  const when = field("when");
  const names = new Set([
    ...flagsOf(team.edges.filter((other) => other !== wire)),
    ...flagsOfCheck(team.nodes.find((step) => step.id === wire.from)),
  ]);
  return (
    <>
      <Columns>
        <ChoiceField label="From" options={stepOptions(team)} {...field("from")} />
        <ChoiceField label="To" options={stepOptions(team)} {...field("to")} />
      </Columns>
      <FlagsField
        repeats
        label="Condition"
        description="Taken when the step reports these flags. With none, it is taken when no other connection matches."
        names={[...names]}
        path={when.path}
        value={wire.when.map(({ flag, equals }) => [flag, equals])}
        onChange={(flags = []) =>
          when.onChange(
            flags.map(([flag, equals]) => ({ flag, equals })),
            `when ${flags.length}`,
          )
        }
      />
      {wire.when.length > 1 && <ChoiceField label="Taken when" options={MATCHES} {...field("match")} inherited="all" />}
      <div className="panel-folds">
        <Fold title="Id" summary={wire.id}>
          <TextField
            code
            label="Connection's id"
            description="For tools that edit the team. It has no effect on a run."
            {...field("id")}
          />
        </Fold>
      </div>
      <p className="text muted">Drag the wire by its label to move it. A double click puts it back.</p>
    </>
  );
}

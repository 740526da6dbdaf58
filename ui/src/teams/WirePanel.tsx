import { NativeSelect, SegmentedControl, SimpleGrid } from "@mantine/core";
import { flagsOf, type Team, type Wire } from "../canvas/team";
import { type Pair, Pairs, parseFlag, spellFlag } from "../parts/Pairs";
import { stepOptions } from "./StepPanel";

const MATCHES = [
  { value: "all", label: "All must hold (AND)" },
  { value: "any", label: "Any may hold (OR)" },
];

export function WirePanel({
  wire,
  team,
  onChange,
}: {
  wire: Wire;
  team: Team;
  onChange: (wire: Wire, field: string) => void;
}) {
  const pairs = wire.when.map(({ flag, equals }): Pair => [flag, spellFlag(equals)]);
  const check = team.nodes.find((step) => step.id === wire.from)?.check;
  const checkFlag = check === true ? "checkPassed" : check?.flag;
  const names = new Set([
    ...flagsOf(team.edges.filter((other) => other !== wire)),
    ...(checkFlag ? [checkFlag, "checkTimedOut"] : []),
  ]);
  return (
    <>
      <SimpleGrid cols={2} spacing="xs">
        {(["from", "to"] as const).map((end) => (
          <NativeSelect
            key={end}
            label={end === "from" ? "From" : "To"}
            data={stepOptions(team)}
            value={wire[end]}
            onChange={(event) => onChange({ ...wire, [end]: event.target.value }, end)}
          />
        ))}
      </SimpleGrid>
      <Pairs
        label="Condition"
        noun="flag"
        fresh="true"
        repeats
        description="Taken when the step reports these flags. With none, it is taken when no other connection matches."
        names={[...names]}
        pairs={pairs}
        onChange={(next) =>
          onChange(
            { ...wire, when: next.map(([flag, value]) => ({ flag, equals: parseFlag(value) })) },
            `when ${next.length}`,
          )
        }
      />
      {pairs.length > 1 && (
        <SegmentedControl
          aria-label="Match"
          data={MATCHES}
          value={wire.match ?? "all"}
          onChange={(match) => onChange({ ...wire, match: match as Wire["match"] }, "match")}
        />
      )}
      <p className="text muted">Drag the wire by its label to move it. A double click puts it back.</p>
    </>
  );
}

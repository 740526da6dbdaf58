// What the canvas shows of a command or team step. Those are edited in the team's file.
import { commandOf, doesWork, type Step, titleOf } from "../canvas/team";
import { FactList } from "../parts/FactList";

const KEPT = {
  all: "The work of every item that passes",
  best: "The work that a judge picks",
  first: "The work of the first item to pass",
  none: "Only the reports",
};

function factsOf(step: Step) {
  const { team, each } = step;
  if (step.kind === "command") return { Runs: commandOf(step) };
  return {
    Team: typeof team === "string" ? team : team?.nodes.filter(doesWork).map(titleOf).join(", "),
    Items: typeof each === "string" ? `Listed by ${each}` : each?.map(({ id, task }) => id ?? task).join("\n"),
    "At a time": each && step.parallel,
    Keeps: each && KEPT[step.keep ?? "all"],
  };
}

export function WrittenStep({ step }: { step: Step }) {
  return (
    <>
      <FactList facts={factsOf(step)} />
      <p className="text muted">Edit this step in the team's file. Saving here keeps it as it is written.</p>
    </>
  );
}

// What the steps of a rehearsal can be told to report.
import { conditionOf, type Step, type Team, titleOf, type Wire } from "../../canvas/team";
import { type Pair, spellFlag } from "../../parts/Pairs";

export type Outcome = { step: string; flags: Pair[] };
/** `choices` are the flags that take each of its ways. */
export type Player = { address: string; title: string; choices: Pair[][] };

/** The wires that a step's flags decide. Joins and waits pass flags on, so a parallel reviewer's lie behind those. */
function decidedBy(team: Team, id: string) {
  const reached = new Set([id]);
  const wires: Wire[] = [];
  for (const from of reached) {
    for (const wire of team.edges.filter((each) => each.from === from)) {
      if (wire.when.length) wires.push(wire);
      else if (team.nodes.some((step) => step.id === wire.to && ["join", "wait"].includes(step.kind)))
        reached.add(wire.to);
    }
  }
  return [...new Map(wires.map((wire) => [conditionOf(wire), wire])).values()];
}

function choicesOf(team: Team, step: Step): Pair[][] {
  const check = step.kind === "command" ? step.run : step.check;
  const terms = decidedBy(team, step.id).map(({ when, match }) => (match === "any" ? when.slice(0, 1) : when));
  if (typeof check === "object" && check) terms.push([{ flag: check.flag, equals: false }]);
  // A condition on its own has an "otherwise".
  const [sole] = terms.length === 1 ? terms : [];
  if (sole) terms.push(sole.map(({ flag, equals }) => ({ flag, equals: equals === false })));
  return terms.map((when) => when.map(({ flag, equals }): Pair => [flag, spellFlag(equals)]));
}

/** The steps whose report matters, also within the teams that this one calls. */
export function playersOf(team: Team, outer: Step[] = []): Player[] {
  return team.nodes.flatMap((step): Player[] => {
    const trail = [...outer, step];
    if (step.kind === "team") return typeof step.team === "object" ? playersOf(step.team as Team, trail) : [];
    const choices = ["agent", "command", "wait"].includes(step.kind) ? choicesOf(team, step) : [];
    const address = trail.map(({ id }) => id).join("/");
    return choices.length ? [{ address, title: trail.map(titleOf).join(" › "), choices }] : [];
  });
}

/** Each further outcome of a step takes its next way, so two of them play a loop that ends. */
export function nextOutcome({ address, choices }: Player, earlier: Outcome[]): Outcome {
  const cycle = earlier.filter(({ step }) => step === address).length;
  return { step: address, flags: choices[cycle % choices.length] ?? [] };
}

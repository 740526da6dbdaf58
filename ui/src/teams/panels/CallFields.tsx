// A step that another team plays: once, or once for each item.
import { Button } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { useProviders, useTeams } from "../../api/project";
import { type Step, type Team, titleOf } from "../../canvas/team";
import {
  type Bound,
  ChoiceField,
  Columns,
  Fold,
  howMany,
  ListField,
  NumberField,
  neverUnset,
  type Option,
  PairsField,
  partsOf,
  SwitchField,
  summary,
  TextField,
  TextListField,
} from "../../parts/fields";
import { useInputsOf } from "../../parts/InputFields";
import { AgentFields } from "../AgentFields";
import { StepCheckFields } from "../CheckFields";
import { blankTeam } from "../edits";
import { providerOptions } from "./PlayerFields";

type Item = Schemas["Item"];
type Call = Bound<Step> & { value: Step };

const PARALLEL = { usual: 4, most: 32 };
/** The option for a team or a list that is written in the step. No id holds a space. */
const WRITTEN_HERE = "written here";
const KEEPS: Option<NonNullable<Step["keep"]>>[] = [
  { value: "all", label: "All: merge each as it passes" },
  { value: "best", label: "The best, by a judge's choice" },
  { value: "first", label: "The first that passes" },
  { value: "none", label: "None: only their reports" },
];
const FAILURES: Option<NonNullable<Step["onFailure"]>>[] = [
  { value: "stall", label: "It waits for me, and the others go on" },
  { value: "continue", label: "Drop it, and end the run as failed" },
];

/** A name, or something written in place, which comes back if it is chosen again. */
function useNameOrWritten<Written extends object>(bound: Bound<string | Written>, fresh: () => Written): Bound<string> {
  const [written, setWritten] = useState<Written>();
  const { value, path } = bound;
  return {
    path,
    value: typeof value === "object" && value ? WRITTEN_HERE : value,
    onChange(name) {
      if (typeof value === "object" && value) setWritten(value);
      bound.onChange(name === WRITTEN_HERE ? (written ?? fresh()) : name);
    },
  };
}

function ItemFields({ inputs, ids, ...item }: Bound<Item> & { inputs: string[]; ids: string[] }) {
  const field = partsOf(item);
  const { id, after, provider, model } = item.value ?? {};
  return (
    <>
      <TextField lines label="Task" placeholder="All that its agents must know" {...field("task")} />
      <Fold
        title="More"
        summary={summary(id, howMany(after, "earlier item"), provider, model, howMany(item.value?.inputs, "input"))}
      >
        <TextField code label="Item's id" placeholder="Made from its task" {...field("id")} />
        <TextListField
          code
          label="Starts after"
          noun="earlier item"
          suggestions={ids.filter((other) => other !== id)}
          {...field("after")}
        />
        <Columns>
          <ChoiceField
            label="Played by"
            unset="As its team says"
            options={providerOptions(useProviders().data ?? [])}
            {...field("provider")}
          />
          <TextField label="With the model" placeholder="As its team says" {...field("model")} />
        </Columns>
        <PairsField label="Its own inputs" noun="input" names={inputs} {...field("inputs")} />
      </Fold>
    </>
  );
}

/** These do nothing without items. They stay on show while they are set, so that they can be taken out. */
function SplitFields(call: Call) {
  const field = partsOf(call);
  const { keep, judge, check = true } = call.value;
  return (
    <>
      <NumberField
        label="Items at a time"
        min={1}
        max={PARALLEL.most}
        {...field("parallel")}
        inherited={PARALLEL.usual}
      />
      <ChoiceField label="Whose work is kept" options={KEEPS} {...field("keep")} inherited="all" />
      <ChoiceField label="When an item fails" options={FAILURES} {...field("onFailure")} inherited="stall" />
      <SwitchField
        label="Let me see the list first"
        description="You can edit it before any item starts."
        {...field("review")}
      />
      <div className="panel-folds">
        {(keep === "best" || judge) && (
          <Fold title="The judge" summary={judge?.role}>
            <AgentFields judge {...(field("judge") as Bound<Step>)} />
            {judge && (
              <Button variant="default" size="compact-xs" mr="auto" onClick={() => field("judge").onChange(undefined)}>
                Go back to the usual judge
              </Button>
            )}
          </Fold>
        )}
        <Fold title="Check after each merge" summary={check === true ? "The project's" : "Its own"}>
          <StepCheckFields required label="Merge check command" {...field("check")} value={check ?? true} />
        </Fold>
      </div>
    </>
  );
}

const hasSplitOptions = ({ parallel, keep, judge, check, review }: Step) =>
  (parallel ?? PARALLEL.usual) !== PARALLEL.usual ||
  (keep ?? "all") !== "all" ||
  (check ?? true) !== true ||
  judge ||
  review;

export function CallFields({ team, ...call }: Call & { team: Team }) {
  const field = partsOf(call);
  const step = call.value;
  const teams = useTeams().data?.teams.filter(({ hidden }) => !hidden) ?? [];
  const named = useInputsOf(typeof step.team === "string" ? step.team : null);
  const inputs = Object.keys((typeof step.team === "object" ? step.team.inputs : named) ?? {});
  const listers = team.nodes.filter(({ kind }) => kind === "agent" || kind === "command");
  const items = Array.isArray(step.each) ? step.each : undefined;
  return (
    <>
      <ChoiceField
        label="Team"
        options={[
          { value: WRITTEN_HERE, label: "Drawn in this step" },
          ...teams.map(({ id, name }) => ({ value: id, label: name })),
        ]}
        {...useNameOrWritten(field("team") as Bound<string | Team>, blankTeam)}
      />
      {(inputs.length > 0 || howMany(step.inputs, "input") || !named) && (
        <PairsField label="Its inputs" noun="input" names={inputs} {...field("inputs")} />
      )}
      <ChoiceField
        label="It works"
        unset="Once, in the run's own workspace"
        options={[
          { value: WRITTEN_HERE, label: "On each item of a list written here" },
          ...listers.map((lister) => ({ value: lister.id, label: `On each item that ${titleOf(lister)} lists` })),
        ]}
        {...useNameOrWritten(field("each"), () => [])}
      />
      {items && (
        <ListField boxed label="Items" noun="item" {...neverUnset(field("each") as Bound<Item[]>, [])}>
          {(item) => <ItemFields {...item} inputs={inputs} ids={items.flatMap(({ id }) => id ?? [])} />}
        </ListField>
      )}
      {(step.each != null || hasSplitOptions(step)) && <SplitFields {...call} />}
    </>
  );
}

import type { Team } from "../../canvas/team";
import {
  type Bound,
  ChoiceField,
  Columns,
  DurationField,
  Fold,
  howMany,
  MoneyField,
  NamedField,
  NumberField,
  type Option,
  partsOf,
  SwitchField,
  summary,
  TextField,
  TokensField,
} from "../../parts/fields";

type Input = Partial<Team["inputs"][string]>;

const USUAL = { mode: "relay", maxCycles: 3, onEnd: "wait", blockUnchangedLoops: true } as const;
const MOST = { cycles: 1000, tokens: 1e15, dollars: 1e9, seconds: 1e9 };
const MODES: Option<Team["mode"]>[] = [
  { value: "relay", label: "One conversation plays every role" },
  { value: "team", label: "Each role has its own agent" },
];
const ENDINGS: Option<Team["onEnd"]>[] = [
  { value: "wait", label: "Wait for me" },
  { value: "pr", label: "Open a draft pull request" },
  { value: "watch", label: "Open and watch a pull request" },
];

function InputFields(input: Bound<Input>) {
  const field = partsOf(input);
  const usual = field("default");
  return (
    <>
      <TextField lines label="What to ask for" placeholder="Shown to whoever starts a run" {...field("description")} />
      <SwitchField
        label="Must be given"
        value={usual.value == null}
        onChange={(needed) => usual.onChange(needed ? undefined : "")}
      />
      {usual.value != null && (
        <TextField
          lines
          label="Default"
          placeholder="Empty"
          {...usual}
          onChange={(text) => usual.onChange(text ?? "")}
        />
      )}
    </>
  );
}

function BudgetFields(bound: Bound<NonNullable<Team["budget"]>>) {
  const budget = partsOf(bound);
  const { costUsd, time, tokens } = bound.value ?? {};
  return (
    <Fold title="Budget" summary={summary(costUsd && "Cost", time && "Time", tokens && "Tokens")}>
      <p className="text muted">A run that has spent any of these waits until you raise it.</p>
      <Columns>
        <MoneyField label="Cost" placeholder="No limit" max={MOST.dollars} {...budget("costUsd")} />
        <DurationField label="Time at work" placeholder="No limit" max={MOST.seconds} {...budget("time")} />
      </Columns>
      <TokensField
        label="Tokens"
        placeholder="No limit"
        description="Input, output and cached together."
        max={MOST.tokens}
        {...budget("tokens")}
      />
    </Fold>
  );
}

/** In an `inner` team the run's own budget and ending hold, so those show only to be taken out. */
export function TeamFields({ inner, ...bound }: Bound<Team> & { value: Team; inner?: boolean }) {
  const team = bound.value;
  const field = partsOf<Team>({ ...bound, inherited: USUAL as Team });
  return (
    <>
      <TextField required label="Name" {...field("name")} />
      <TextField lines label="Description" {...field("description")} />
      <ChoiceField label="Who plays the roles" options={MODES} {...field("mode")} />
      <NumberField
        label="Max cycles per step"
        description="A run that comes back to a step more often waits for you."
        min={1}
        max={MOST.cycles}
        {...field("maxCycles")}
      />
      {(!inner || (team.onEnd ?? "wait") !== "wait") && (
        <ChoiceField label="At the end" options={ENDINGS} {...field("onEnd")} />
      )}
      <SwitchField label="Needs a task" description="A run without one is refused." {...field("needsTask")} />
      <div className="panel-folds">
        <Fold title="Inputs" summary={howMany(team.inputs, "input")}>
          <NamedField
            label="Values that each run is given"
            noun="input"
            name={{ label: "Input's name", placeholder: "version" }}
            description={
              <>
                They fill <code>{"{{inputs.NAME}}"}</code> in instructions and questions.
              </>
            }
            {...(field("inputs") as Bound<Record<string, Input>>)}
          >
            {(input) => <InputFields {...input} />}
          </NamedField>
        </Fold>
        {(!inner || team.budget) && <BudgetFields {...field("budget")} />}
        <Fold
          title="Conversations"
          summary={summary(team.conventions, team.freeForm && "Free talk", team.compactBetweenSteps && "Compacted")}
        >
          <TextField
            code
            label="File that every agent is given"
            placeholder="docs/conventions.md"
            {...field("conventions")}
          />
          <SwitchField
            label="Anyone may write to anyone"
            description="Where each role has its own agent."
            {...field("freeForm")}
          />
          <SwitchField
            label="Compact before each step"
            description="Where one conversation plays every role."
            {...field("compactBetweenSteps")}
          />
        </Fold>
        <Fold title="Loops" summary={team.blockUnchangedLoops === false && "May repeat"}>
          <SwitchField
            label="Stop a loop that changes nothing"
            description="One that returns with the same files and flags. Turn this off for one that polls."
            {...field("blockUnchangedLoops")}
          />
        </Fold>
      </div>
    </>
  );
}

import type { Schemas, Sent } from "../../api/client";
import {
  type Bound,
  DurationField,
  FlagsField,
  Fold,
  JsonField,
  ListField,
  partsOf,
  SwitchField,
  TextField,
} from "../../parts/fields";

type Outcome = Schemas["ScriptedOutcome"];

function CallFields(call: Bound<Schemas["ToolCall"]>) {
  const field = partsOf(call);
  return (
    <>
      <TextField code label="Tool" placeholder="team_post_note" {...field("tool")} />
      <JsonField label="Arguments" {...field("arguments")} />
    </>
  );
}

function OutcomeFields(outcome: Bound<Outcome>) {
  const field = partsOf(outcome);
  const flags = field("flags");
  return (
    <>
      <TextField code lines label="Runs" placeholder="A shell command" {...field("run")} />
      <TextField lines label="Summary" {...field("summary")} />
      <FlagsField
        label="Reports"
        description="With no flags: those of the shortest way to an end."
        path={flags.path}
        value={Object.entries(flags.value ?? {})}
        onChange={(next) => flags.onChange(next && Object.fromEntries(next))}
      />
      <Fold title="More">
        <DurationField label="Thinks for" above={undefined} {...field("seconds")} inherited={0} />
        <ListField boxed label="Calls of team tools" noun="call" {...field("calls")}>
          {(call) => <CallFields {...call} />}
        </ListField>
        <JsonField label="Further arguments of its completion" {...field("report")} />
        <SwitchField label="Completes the step" {...field("complete")} inherited={true} />
      </Fold>
    </>
  );
}

/** What a scripted agent does in each cycle. */
export const ScriptFields = (script: Bound<Sent<Outcome>[]>) => (
  <ListField
    boxed
    label="Cycles"
    noun="cycle"
    description="The last one repeats."
    fresh={{}}
    {...(script as Bound<Outcome[]>)}
  >
    {(outcome) => <OutcomeFields {...outcome} />}
  </ListField>
);

import { useTexts } from "../api/project";
import type { Step } from "../canvas/team";
import {
  type Bound,
  ChoiceField,
  Fold,
  howMany,
  type Option,
  PairsField,
  partsOf,
  SwitchField,
  summary,
  TextField,
  TextListField,
} from "../parts/fields";
import { StepCheckFields } from "./CheckFields";
import { PlayerFields } from "./panels/PlayerFields";
import { ProseField } from "./panels/ProseField";
import { ScriptFields } from "./panels/ScriptFields";

const HANDOFFS: Option<"auto" | "manual">[] = [
  { value: "auto", label: "Goes on by itself" },
  { value: "manual", label: "Waits for me" },
];
const FAILURES: Option<NonNullable<Step["onFailure"]>>[] = [
  { value: "stall", label: "Wait for me" },
  { value: "continue", label: "Go on without it" },
  { value: "cancel-siblings", label: "Go on, and stop the steps beside it" },
];
const YES_OR_NO = [
  { value: true, label: "Yes" },
  { value: false, label: "No" },
];

export const VariablesField = (env: Bound<Record<string, string>>) => (
  <PairsField
    label="Environment variables"
    noun="variable"
    description={
      <>
        A value may take{" "}
        <code>
          {"$"}
          {"{NAME}"}
        </code>{" "}
        from your shell.
      </>
    }
    {...env}
  />
);

/** The fields of an agent step: on the canvas, in a saved agent, and as the `judge` of a race, who is read-only. */
export function AgentFields({ judge, ...bound }: Bound<Step> & { judge?: boolean }) {
  const field = partsOf(bound);
  const step: Partial<Step> = bound.value ?? {};
  const skills = useTexts("skills").data?.filter((skill) => !skill.hidden) ?? [];
  return (
    <>
      <TextField
        label={judge ? "Judge's role" : "Role"}
        placeholder={judge ? "Judge" : "Developer, QA, Reviewer…"}
        {...field("role")}
      />
      <ProseField
        label="Instructions"
        placeholder={judge ? "What makes an attempt the best" : "What this step does, and which flags it reports"}
        {...field("instructions")}
      />
      <PlayerFields {...bound} />
      {!judge && (
        <SwitchField
          label="Read-only"
          description="It may read and run tests, but not edit or commit."
          {...field("readOnly")}
        />
      )}
      <StepCheckFields description="Its exit status, not the agent's word, sets a flag." {...field("check")} />
      <div className="panel-folds">
        {(step.provider === "scripted" || Boolean(step.script?.length)) && (
          <Fold title="Script" summary={howMany(step.script, "cycle")}>
            <ScriptFields {...field("script")} />
          </Fold>
        )}
        <Fold
          title="Skills and tools"
          summary={summary(
            howMany(step.skills, "skill"),
            step.verifyInBrowser && "browser",
            howMany(step.env, "variable"),
          )}
        >
          <TextListField label="Skills" noun="skill" suggestions={skills.map(({ id }) => id)} {...field("skills")} />
          <SwitchField
            label="Browser tools"
            description="It can open pages and check them."
            {...field("verifyInBrowser")}
          />
          <VariablesField {...field("env")} />
        </Fold>
        <Fold
          title="Where it works"
          summary={summary(
            step.ownWorktree && "Own checkout",
            step.worktree && "Own branch",
            step.ownAgent && "Own conversation",
          )}
        >
          <SwitchField
            label="In its own checkout"
            description="A throwaway copy: nothing written there is kept."
            {...field("ownWorktree")}
          />
          <TextField
            code
            label="On a branch of its own"
            suggestions={["auto"]}
            description={
              <>
                A name, or <code>auto</code>. Its worktree is kept for review.
              </>
            }
            {...field("worktree")}
          />
          <SwitchField
            label="In a conversation of its own"
            description="No other step shares it."
            {...field("ownAgent")}
          />
          <ChoiceField
            label="Reopen its conversation after a reboot"
            unset="As the settings say"
            options={YES_OR_NO}
            {...field("restoreConversation")}
          />
        </Fold>
        <Fold
          title="When it stops"
          summary={summary(
            step.handoff === "manual" && "Waits for you",
            (step.onFailure ?? "stall") !== "stall" && "May fail",
            step.fallback && "Has a fallback",
          )}
        >
          <ChoiceField
            label="When it has completed, the run"
            options={HANDOFFS}
            {...field("handoff")}
            inherited="auto"
          />
          <ChoiceField label="When it fails" options={FAILURES} {...field("onFailure")} inherited="stall" />
          <PlayerFields none="Nobody: it waits" {...field("fallback")} />
        </Fold>
      </div>
    </>
  );
}

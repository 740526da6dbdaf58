import type { Schemas } from "../api/client";
import { useProviders } from "../api/project";
import {
  type Bound,
  ChoiceField,
  Columns,
  DurationField,
  Fold,
  Group,
  ListField,
  MoneyField,
  NumberField,
  partsOf,
  SwitchField,
  TextField,
  TextListField,
  TokensField,
  useFault,
} from "../parts/fields";
import { plainOptions, providerOptions } from "../teams/panels/PlayerFields";
import { ProjectFields } from "./ProjectFields";
import { type Setting, SettingsForm } from "./SettingsForm";

const HOURS = { usual: 24, most: 24 * 366 };

function QuotaFields(quota: Bound<Schemas["Quota"]>) {
  const field = partsOf(quota);
  const providers = useProviders().data ?? [];
  const covered = providers.filter(({ name }) => [undefined, name].includes(field("provider").value ?? undefined));
  const limitsNothing = useFault(quota.path) && "Set at least one limit: runs, tokens, cost or the usage limit.";
  return (
    <>
      <Columns>
        <ChoiceField
          label="Agent CLI"
          unset="All together"
          options={providerOptions(providers)}
          {...field("provider")}
        />
        <ChoiceField
          label="Account"
          unset="All together"
          options={plainOptions(covered.flatMap(({ accounts }) => accounts))}
          {...field("account")}
        />
        <DurationField
          label="In any period of"
          unit="hours"
          max={HOURS.most}
          {...field("hours")}
          inherited={HOURS.usual}
        />
        <NumberField label="Runs started" placeholder="No limit" error={limitsNothing} {...field("launches")} />
        <TokensField label="Tokens spent" placeholder="No limit" {...field("tokens")} />
        <MoneyField label="Cost" placeholder="No limit" {...field("costUsd")} />
      </Columns>
      <SwitchField label="Start nothing while the login is at a usage limit" {...field("notAtLimit")} />
    </>
  );
}

function RareFields({ setting }: { setting: Setting }) {
  const clock = partsOf(setting("clocks"));
  return (
    <Group title="This machine">
      <SwitchField
        label="Go on after a restart"
        description="When off, open runs wait for your word."
        {...setting("resumeAtLaunch")}
      />
      <TextField
        code
        label="Folder for worktrees"
        placeholder="~/.local/share/teamrun-worktrees"
        description="It must be outside your projects."
        {...setting("worktreeFolder")}
      />
      <Fold title="When an agent counts as stalled" summary={setting("clocks").value && "Changed"}>
        <Columns>
          <DurationField label="Not started after" description="Its CLI has not become ready." {...clock("start")} />
          <DurationField
            label="No receipt after"
            description="It is idle, and has not confirmed a text."
            {...clock("receipt")}
          />
          <DurationField
            label="Silent for"
            description="It has written nothing and called no team tool."
            {...clock("silence")}
          />
          <DurationField
            label="Still going after"
            description="It completed its step, and its turn goes on."
            {...clock("overrun")}
          />
        </Columns>
      </Fold>
    </Group>
  );
}

export const General = () => (
  <SettingsForm scope="global">
    {(setting, { project }) => (
      <>
        <ProjectFields setting={setting} overrides={project?.written}>
          <NumberField
            label="Agents at once"
            description="On this machine. Further steps wait their turn."
            min={1}
            {...setting("maxAgents")}
          />
        </ProjectFields>
        <Group
          title="Notifications"
          about="You are told once each time a run needs you. Push to a phone is under Devices."
        >
          <TextListField
            code
            label="Chat, e-mail and other services"
            noun="address"
            placeholder="ntfys://ntfy.example.com/teamrun"
            description={
              <>
                Apprise addresses. To keep a token out of the file, write{" "}
                <code>
                  {"$"}
                  {"{NAME}"}
                </code>{" "}
                for a variable of your shell.
              </>
            }
            {...setting("notify")}
          />
        </Group>
        <Group title="Watched pull requests" about="Remarks count if their author may write to the repository.">
          <TextListField
            code
            label="Other reviewers who count"
            noun="login"
            placeholder="review-bot[bot]"
            {...setting("trustedReviewers")}
          />
          <DurationField
            label="Look at most every"
            description="The pause grows while nothing happens there."
            max={3600}
            {...setting("watchSeconds")}
          />
        </Group>
        <Group title="Quotas" about="They keep triggers, never you, from starting more runs.">
          <ListField boxed label="Limits" noun="quota" fresh={{}} {...setting("quotas")}>
            {(quota) => <QuotaFields {...quota} />}
          </ListField>
        </Group>
        <RareFields setting={setting} />
      </>
    )}
  </SettingsForm>
);

export const Project = () => (
  <SettingsForm scope="project">{(setting) => <ProjectFields setting={setting} />}</SettingsForm>
);

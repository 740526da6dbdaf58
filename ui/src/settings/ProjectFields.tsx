// What a project may set. The user's own file holds the same for every project that does not.
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useProviders } from "../api/project";
import { ChoiceField, Group, SwitchField, TextField } from "../parts/fields";
import { isTable, type Values } from "../parts/values";
import { CheckFields } from "../teams/CheckFields";
import { providerOptions } from "../teams/panels/PlayerFields";
import type { Setting } from "./SettingsForm";

function inWords(value: unknown) {
  if (typeof value === "boolean") return value ? "on" : "off";
  return <code>{String(isTable(value) ? value.command : value)}</code>;
}

type Props = {
  setting: Setting;
  /** What the current project sets in place of these. */
  overrides?: Values;
  /** Further fields about agents. */
  children?: ReactNode;
};

export function ProjectFields({ setting, overrides = {}, children }: Props) {
  const providers = useProviders().data ?? [];
  const provider = setting("provider");
  const usual = providers.find(({ name }) => name === provider.inherited)?.title;
  const described = (key: string, description: string) => (
    <>
      {description}
      {key in overrides && (
        <span className="settings-override">
          <Link to="/settings/project">This project</Link> has its own: {inWords(overrides[key])}
        </span>
      )}
    </>
  );
  return (
    <>
      <Group title="Checking and merging">
        <CheckFields
          {...setting("check")}
          description={described("check", "A run has passed only if this passes on its final files.")}
        />
        <TextField
          code
          lines
          label="Set-up command"
          placeholder="Such as npm ci"
          description={described("setup", "Runs in each new worktree, before any step.")}
          {...setting("setup")}
        />
        <TextField
          label="Base branch"
          placeholder="Whatever is checked out"
          description={described("baseBranch", "A run's worktree is cut from it.")}
          {...setting("baseBranch")}
        />
        <SwitchField
          label="Merge on Finish"
          description={described("autoCommit", "Finish commits what the run changed, and merges its worktree.")}
          {...setting("autoCommit")}
        />
      </Group>
      <Group title="Agents">
        <ChoiceField
          label="Default agent CLI"
          description={described("provider", "Plays the steps that name none.")}
          unset={usual ?? "The first that is installed"}
          options={providerOptions(providers)}
          {...provider}
        />
        <SwitchField
          label="Reopen conversations after a reboot"
          description={described("restoreConversations", "When off, consoles start blank and get the whole brief.")}
          {...setting("restoreConversations")}
        />
        {children}
      </Group>
    </>
  );
}

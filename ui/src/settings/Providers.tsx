import type { Schemas } from "../api/client";
import { useProviders } from "../api/project";
import { Pill, Sentence } from "../parts/basics";
import { type Bound, ChoiceField, Fold, Group, NamedField, PairsField, partsOf } from "../parts/fields";
import { counted } from "../parts/format";
import { type Provider, providerOptions } from "../teams/panels/PlayerFields";
import { OwnCliFields } from "./OwnCliFields";
import { SettingsForm } from "./SettingsForm";

const Listing = ({ providers }: { providers: Provider[] }) => (
  <ul className="list">
    {providers.map(({ name, title, installed, installHint, default: usual }) => (
      <li key={name}>
        <div className="row wrap">
          <b>{title}</b>
          <code className="muted grow">{name}</code>
          {usual && <Pill tone="accent">Default</Pill>}
        </div>
        {!installed && (
          <p className="text muted">
            <Sentence text={installHint} />
          </p>
        )}
      </li>
    ))}
  </ul>
);

function Known() {
  const providers = useProviders().data ?? [];
  const missing = providers.filter(({ installed }) => !installed);
  return (
    <Group title="Installed">
      <Listing providers={providers.filter(({ installed }) => installed)} />
      <Fold title="Not installed" summary={counted(missing.length, "CLI")}>
        <Listing providers={missing} />
      </Fold>
    </Group>
  );
}

function AccountFields(account: Bound<Schemas["Account"]>) {
  const field = partsOf(account);
  return (
    <>
      <ChoiceField label="Agent CLI" options={providerOptions(useProviders().data ?? [])} {...field("provider")} />
      <PairsField
        label="Variables that select the login"
        noun="variable"
        names={["CLAUDE_CONFIG_DIR", "CODEX_HOME"]}
        {...field("env")}
      />
    </>
  );
}

export const Providers = () => (
  <SettingsForm scope="global">
    {(setting) => (
      <>
        <Known />
        <Group title="Further logins" about="A step can name one, such as a second subscription.">
          <NamedField
            label="Accounts"
            noun="account"
            name={{ label: "Name", placeholder: "work" }}
            {...setting("accounts")}
          >
            {(account) => <AccountFields {...account} />}
          </NamedField>
        </Group>
        <Group title="Other agent CLIs" about="Describe one that teamrun does not know, and steps can name it.">
          <NamedField
            label="Your own"
            noun="CLI"
            name={{ label: "Name", placeholder: "acme" }}
            {...setting("providers")}
          >
            {(cli) => <OwnCliFields {...cli} />}
          </NamedField>
        </Group>
      </>
    )}
  </SettingsForm>
);

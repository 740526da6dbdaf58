import type { Schemas, Sent } from "../../api/client";
import { useProviders } from "../../api/project";
import { type Bound, ChoiceField, Columns, partsOf, TextField } from "../../parts/fields";
import { useError } from "../../parts/fields/Frame";

export type Provider = Sent<Schemas["ProviderView"]>;
type Player = Partial<Record<"provider" | "account" | "model" | "effort", string | null>>;

export const plainOptions = (names: string[] = []) => names.map((name) => ({ value: name, label: name }));

/** Those that are installed come first. */
export const providerOptions = (providers: Provider[]) =>
  providers
    .toSorted((a, b) => Number(b.installed) - Number(a.installed))
    .map(({ name, title, installed }) => ({ value: name, label: installed ? title : `${title} (not installed)` }));

/** Who plays a step. With `none`, naming no CLI means nobody, and not the user's default. */
export function PlayerFields<Whole extends Player>({ none, ...player }: Bound<Whole> & { none?: string }) {
  const field = partsOf(player as unknown as Bound<Player>);
  const providers = useProviders().data ?? [];
  const usual = providers.find((each) => each.default);
  const named = field("provider");
  const provider = named.value ? providers.find(({ name }) => name === named.value) : usual;
  const fault = useError({ path: none && player.path }, false);
  return (
    <Columns>
      <ChoiceField
        label={none ? "At a usage limit, hand to" : "Provider"}
        unset={none ?? (usual ? `Default (${usual.title})` : "Default")}
        options={providerOptions(providers)}
        error={fault}
        {...named}
        onChange={(name) => (none && !name ? player : named).onChange(name as undefined)}
      />
      {(!none || player.value) && (
        <>
          <TextField label="Model" placeholder="Default" {...field("model")} />
          <ChoiceField
            label="Reasoning effort"
            unset="Default"
            options={plainOptions(provider?.efforts)}
            {...field("effort")}
          />
          <ChoiceField
            label="Account"
            unset="Default"
            options={plainOptions(provider?.accounts)}
            {...field("account")}
          />
        </>
      )}
    </Columns>
  );
}

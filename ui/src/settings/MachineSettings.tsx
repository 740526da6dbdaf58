import type { Schemas } from "../api/client";
import { useProjects } from "../api/project";
import { type Bound, Columns, Fold, Group, NamedField, partsOf, SwitchField, TextField } from "../parts/fields";
import { SettingsForm } from "./SettingsForm";

function OffloadFields({ machines, ...offload }: Bound<Schemas["Offload"]> & { machines?: string[] }) {
  const field = partsOf(offload);
  return (
    <Columns>
      <TextField label="Machine" suggestions={machines} {...field("machine")} />
      <TextField code label="Its folder there" placeholder="~/code/shop" {...field("folder")} />
    </Columns>
  );
}

export function MachineSettings({ machines }: { machines?: string[] }) {
  const folders = useProjects().data?.map(({ path }) => path);
  return (
    <SettingsForm scope="global">
      {(setting) => (
        <Group title="Working across machines">
          <TextField
            label="This machine's name"
            placeholder="Its host name"
            description="What other machines call it."
            {...setting("machineName")}
          />
          <NamedField
            label="Projects whose runs start elsewhere"
            noun="project"
            name={{ label: "Project's folder here", placeholder: "~/code/shop", suggestions: folders }}
            {...setting("offload")}
          >
            {(offload) => <OffloadFields {...offload} machines={machines} />}
          </NamedField>
          <Fold title="Temporal">
            <TextField
              code
              label="Program of the embedded server"
              placeholder="Fetched on first use"
              {...setting("temporalBinary")}
            />
            <TextField
              code
              label="Web address of your own server"
              placeholder="https://temporal.example.com"
              description="Runs link to it."
              {...setting("temporalUi")}
            />
            <SwitchField
              label="Encrypt what is sent to your own server"
              description="The embedded server always gets it encrypted."
              {...setting("sealPayloads")}
            />
          </Fold>
        </Group>
      )}
    </SettingsForm>
  );
}

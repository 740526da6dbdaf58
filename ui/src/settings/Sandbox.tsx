import type { Schemas } from "../api/client";
import { useProjects } from "../api/project";
import {
  type Bound,
  ChoiceField,
  Fold,
  Group,
  howMany,
  ListField,
  NamedField,
  NumberField,
  partsOf,
  SwitchField,
  TextField,
  TextListField,
} from "../parts/fields";
import { type Setting, SettingsForm } from "./SettingsForm";

const LAST_PORT = 65_535;
const PERMISSIONS: { value: Schemas["Permissions"]; label: string; description: string }[] = [
  {
    value: "workspace",
    label: "Work unattended",
    description: "With no prompts, inside the sandbox while that is on.",
  },
  {
    value: "ask",
    label: "Ask me first",
    description: "Agents run outside the sandbox, and their CLI's prompts wait for you.",
  },
  {
    value: "full",
    label: "Do anything, unasked",
    description: "Agents run outside the sandbox, and can do all that you can.",
  },
];
const UNCONFINED_CHECKS = {
  label: "Run checks outside the sandbox",
  description: "Code that agents wrote then runs as you, with your files and your network.",
};

function ServerFields(server: Bound<Schemas["McpServer"]>) {
  const field = partsOf(server);
  return (
    <>
      <TextField
        code
        label="Address"
        placeholder="https://docs.example.com/mcp"
        description="Its host becomes reachable."
        {...field("url")}
      />
      <TextField
        code
        label="Or a program"
        description="It runs outside the sandbox, with all your variables."
        {...field("command")}
      />
      <TextListField code label="Its arguments" noun="argument" {...field("args")} />
    </>
  );
}

function AnswerFields(answers: Bound<Schemas["Allowances"]>) {
  const field = partsOf(answers);
  return (
    <>
      <TextListField
        code
        label="Allowed"
        noun="allowance"
        placeholder="A host, a port, a path or a variable"
        {...field("allowed")}
      />
      <TextListField
        code
        label="Refused without asking again"
        noun="refusal"
        placeholder="A host, a port, a path or a variable"
        {...field("ignored")}
      />
      <SwitchField {...UNCONFINED_CHECKS} {...field("unconfinedChecks")} />
    </>
  );
}

function SandboxFields({ setting }: { setting: Setting }) {
  const field = partsOf(setting("sandbox"));
  const permissions = setting("permissions");
  const folders = useProjects().data?.map(({ path }) => path);
  return (
    <>
      <Group title="What agents may do" about="A run keeps these settings as they were at its start.">
        <ChoiceField
          label="Agents may"
          description={
            PERMISSIONS.find(({ value }) => value === (permissions.value ?? permissions.inherited))?.description
          }
          options={PERMISSIONS}
          {...permissions}
        />
        <SwitchField
          label="Use the sandbox"
          description="When off, agents and checks can do all that you can."
          {...field("enabled")}
        />
        <SwitchField {...UNCONFINED_CHECKS} {...field("unconfinedChecks")} />
      </Group>
      <Group
        title="Allowed in every project"
        about="Beyond the workspace, the agents' model services and the package registries."
      >
        <TextListField
          code
          label="Hosts"
          noun="host"
          placeholder="api.example.com or *.example.com"
          {...field("hosts")}
        />
        <ListField label="Ports on this machine" noun="port" {...field("ports")}>
          {(port) => <NumberField bare placeholder="5432" min={1} max={LAST_PORT} {...port} />}
        </ListField>
        <TextListField code label="Folders" noun="folder" placeholder="~/datasets" {...field("folders")} />
        <TextListField
          code
          label="Sockets"
          noun="socket"
          placeholder="/run/postgresql/.s.PGSQL.5432"
          {...field("sockets")}
        />
        <TextListField
          code
          label="Secret variables of your shell"
          noun="variable"
          placeholder="NPM_TOKEN"
          description="Code that agents write can read these."
          {...field("variables")}
        />
        <Fold
          title="MCP servers that need your logins or your machine"
          summary={howMany(field("mcpServers").value, "server")}
        >
          <NamedField
            label="Servers"
            noun="server"
            name={{ label: "Name", placeholder: "docs" }}
            {...field("mcpServers")}
          >
            {(server) => <ServerFields {...server} />}
          </NamedField>
        </Fold>
      </Group>
      <Group
        title="Allowed in one project"
        about="Your answers to what the sandbox refused. A change here holds for new runs."
      >
        <NamedField
          label="Projects"
          noun="project"
          name={{ label: "Project's folder", placeholder: "~/code/shop", suggestions: folders }}
          {...setting("projects")}
        >
          {(answers) => <AnswerFields {...answers} />}
        </NamedField>
      </Group>
    </>
  );
}

export const Sandbox = () => (
  <SettingsForm scope="global">{(setting) => <SandboxFields setting={setting} />}</SettingsForm>
);

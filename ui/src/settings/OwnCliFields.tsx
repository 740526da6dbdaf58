import type { Schemas } from "../api/client";
import {
  type Bound,
  ChoiceField,
  Columns,
  Fold,
  type Option,
  PairsField,
  partsOf,
  TextField,
  TextListField,
} from "../parts/fields";

type Cli = Schemas["CustomProvider"];

const KINDS: Option<Cli["kind"]>[] = [
  { value: "acp", label: "The Agent Client Protocol" },
  { value: "terminal", label: "One prompt, one reply" },
];
const TOOLS: Option<NonNullable<Cli["tools"]>>[] = [
  { value: "mcp", label: "Over MCP" },
  { value: "command", label: "By running a command" },
  { value: "reply", label: "In blocks of its reply" },
];

/** An agent CLI that the user describes. */
export function OwnCliFields(cli: Bound<Cli>) {
  const field = partsOf(cli);
  return (
    <>
      <Columns>
        <TextField label="Shown as" placeholder="Its name" {...field("title")} />
        <ChoiceField label="It talks by" options={KINDS} {...field("kind")} />
      </Columns>
      <TextListField
        code
        label="Program and arguments"
        noun="word"
        description={
          <>
            One word a row: no shell reads them. <code>{"{prompt}"}</code>, <code>{"{promptFile}"}</code> and{" "}
            <code>{"{conversation}"}</code> are filled in.
          </>
        }
        {...field("command")}
      />
      <Fold title="What it needs in the sandbox">
        <TextListField
          code
          label="Folders for its state"
          noun="folder"
          placeholder="~/.acme/sessions"
          {...field("folders")}
        />
        <TextListField
          code
          label="Hosts of its model service"
          noun="host"
          placeholder="api.acme.example"
          {...field("hosts")}
        />
        <TextListField
          code
          label="Variables of its login"
          noun="login variable"
          placeholder="ACME_API_KEY"
          {...field("variables")}
        />
      </Fold>
      <Fold title="Models and further arguments">
        <TextListField
          code
          label="Arguments that choose a model"
          noun="model argument"
          placeholder="{model}"
          {...field("modelArgs")}
        />
        <TextListField label="Reasoning efforts that it knows" noun="effort" placeholder="high" {...field("efforts")} />
        <TextListField
          code
          label="Arguments that choose an effort"
          noun="effort argument"
          placeholder="{effort}"
          {...field("effortArgs")}
        />
        <TextListField
          code
          label="Arguments for a read-only step"
          noun="read-only argument"
          {...field("readOnlyArgs")}
        />
        <TextListField code label="Arguments for working unasked" noun="unattended argument" {...field("fullArgs")} />
      </Fold>
      <Fold title="Tools and conversations">
        <ChoiceField label="It calls the team tools" unset="Whichever way it can" options={TOOLS} {...field("tools")} />
        <PairsField label="Variables to add" noun="variable" {...field("env")} />
        <TextField code label="Prompt that compacts a conversation" placeholder="/compact" {...field("compact")} />
        <TextListField
          code
          label="Program that prints a new conversation's id"
          noun="word of that program"
          {...field("newConversation")}
        />
      </Fold>
    </>
  );
}

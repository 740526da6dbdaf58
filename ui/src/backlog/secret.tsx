import { Button, Stack, Textarea } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import type { Schemas, Sent } from "../api/client";
import { openDialog } from "../parts/dialogs";

function ToCopy({ label, value }: { label: string; value: string }) {
  const clipboard = useClipboard();
  return (
    <div className="to-copy">
      <Textarea
        label={label}
        readOnly
        autosize
        classNames={{ input: "mono" }}
        value={value}
        error={clipboard.error && "The browser does not allow copying here. Select it, and copy it yourself."}
        onFocus={({ target }) => target.select()}
      />
      <Button
        variant="default"
        aria-label={`${clipboard.copied ? "Copied" : "Copy"} ${label}`}
        leftSection={clipboard.copied ? <Check /> : <Copy />}
        onClick={() => clipboard.copy(value)}
      >
        {clipboard.copied ? "Copied" : "Copy"}
      </Button>
    </div>
  );
}

export function showSecret({ name, url, secret }: Sent<Schemas["Revealed"]>) {
  const connect = () => (
    <Stack gap="sm">
      <p className="text">Give these to the sender. The secret is shown only this once.</p>
      <ToCopy label="URL" value={url ?? ""} />
      <ToCopy label="Secret" value={secret ?? ""} />
    </Stack>
  );
  openDialog(`Connect ${name}`, connect, "lg");
}

import { Button, NativeSelect, Stack, Switch, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { QrCode } from "lucide-react";
import { useState } from "react";
import { api, body, cache, type Schemas, type Sent } from "../api/client";
import { reread } from "../api/project";
import { Loaded, Sentence } from "../parts/basics";
import { Dialog } from "../parts/Dialog";
import { Form } from "../parts/Form";
import { clock } from "../parts/format";

type Status = Sent<Schemas["RemoteStatus"]>;
const EVERY_ADDRESS = "0.0.0.0";

function Pairing({ urls }: { urls: string[] }) {
  const pairing = useMutation({ mutationFn: (url?: string) => body(api.POST("/api/pairings", { body: { url } })) });
  function close() {
    pairing.reset();
    reread("devices");
  }
  return (
    <>
      <Button
        variant="default"
        leftSection={<QrCode />}
        disabled={!urls.length}
        onClick={() => pairing.mutate(undefined)}
      >
        Pair a phone
      </Button>
      {pairing.data && (
        <Dialog title="Scan this with the phone" onClose={close}>
          <Stack gap="sm" align="center">
            <img src={pairing.data.qr} alt="The pairing code" width={260} height={260} style={{ background: "#fff" }} />
            <code className="text muted">{pairing.data.url}</code>
            <p className="text">
              It logs one device in, until {clock(pairing.data.expiresAt)}. That device can run commands on this
              machine.
            </p>
            {urls.length > 1 && (
              <NativeSelect
                label="Address"
                data={urls}
                value={pairing.variables}
                onChange={(event) => pairing.mutate(event.target.value)}
              />
            )}
          </Stack>
        </Dialog>
      )}
    </>
  );
}

function Openings({ status }: { status: Status }) {
  const [listen, setListen] = useState(status.listen);
  const [typed, setTyped] = useState(status.publicUrl ?? "");
  const publicUrl = typed.trim() || null;
  const apply = async () =>
    cache.setQueryData(["remote"], await body(api.PUT("/api/remote", { body: { listen, publicUrl } })));
  return (
    <Form
      verb="Apply"
      send={apply}
      disabled={listen === status.listen && publicUrl === status.publicUrl}
      beside={<Pairing urls={status.urls} />}
    >
      <p className="text">
        {status.urls.length
          ? `Paired devices get in at ${status.urls.join(", ")}.`
          : "Only this machine gets in. Open one of these ways, then pair the phone."}
      </p>
      <TextInput
        label="HTTPS address"
        placeholder="https://my-machine.example.ts.net"
        description={`Of a proxy, such as Tailscale Serve${status.target ? `, that forwards to ${status.target}` : ""}. Push and installing need HTTPS.`}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Switch
        label="Listen on the local network"
        description="Plain HTTP: use it only on a network that you trust."
        checked={listen !== null}
        onChange={(event) => setListen(event.target.checked ? (status.listen ?? EVERY_ADDRESS) : null)}
      />
      {status.problem && (
        <p className="text toned" data-tone="bad">
          <Sentence text={status.problem} />
        </p>
      )}
    </Form>
  );
}

export function Remote() {
  const remote = useQuery({ queryKey: ["remote"], queryFn: () => body(api.GET("/api/remote")) });
  return (
    <Loaded query={remote}>
      {(status) => <Openings key={`${status.listen} ${status.publicUrl}`} status={status} />}
    </Loaded>
  );
}

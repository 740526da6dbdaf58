import { Button, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Monitor, Smartphone } from "lucide-react";
import { api, body } from "../api/client";
import { reread } from "../api/project";
import { Ago } from "../parts/Ago";
import { Loaded, Pill } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { Group } from "../parts/fields";
import { Push } from "./Push";
import { Remote } from "./Remote";

function revoke(device: string, name: string) {
  confirm(`Revoke ${name}?`, "It is logged out at once, and gets no more notifications.", "Revoke", async () => {
    await body(api.DELETE("/api/devices/{device}", { params: { path: { device } } }));
    reread("devices");
  });
}

export function Devices() {
  const devices = useQuery({ queryKey: ["devices"], queryFn: () => body(api.GET("/api/devices")) });
  return (
    <Stack className="settings" gap="sm">
      <Group title="Access from a phone">
        <Remote />
      </Group>
      <Group title="Notifications">
        <Push />
      </Group>
      <Group title="Logged in">
        <Loaded query={devices}>
          {(all) => (
            <ul className="list" aria-label="Devices">
              {all.map(({ id, name, kind, lastSeen, push, current }) => (
                <li className="row wrap" key={id}>
                  {kind === "phone" ? <Smartphone role="img" aria-label="Phone" /> : <Monitor />}
                  <b className="clip">{name}</b>
                  {current && <Pill tone="accent">This device</Pill>}
                  {push && <Pill>Push</Pill>}
                  <span className="grow" />
                  <Ago when={lastSeen} />
                  <Button variant="default" onClick={() => revoke(id, name)}>
                    Revoke…
                  </Button>
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Group>
    </Stack>
  );
}

import { Button, Switch } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body, complain, type Schemas, tell } from "../api/client";
import { reread } from "../api/project";

const POSSIBLE = "PushManager" in window && "serviceWorker" in navigator;

async function subscribe(applicationServerKey?: string) {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("Allow notifications for this site in the browser, then try again.");
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  await body(api.PUT("/api/push", { body: subscription.toJSON() as Schemas["Subscription"] }));
}

export function Push() {
  const { data: push } = useQuery({ queryKey: ["devices", "push"], queryFn: () => body(api.GET("/api/push")) });
  const switching = useMutation({
    mutationFn: async (on: boolean) => (on ? subscribe(push?.publicKey) : body(api.DELETE("/api/push"))),
    onSuccess: () => reread("devices"),
  });
  const testing = useMutation({
    mutationFn: () => body(api.POST("/api/notifications/test")),
    onSuccess: ({ failures }) =>
      failures.length ? complain({ message: failures.join("\n") }) : tell("The test is sent."),
  });
  return (
    <div className="row">
      <Switch
        className="grow"
        label="Push to this device"
        description={
          POSSIBLE
            ? "Once, when a run needs you. For chat and e-mail, see Notifications under General."
            : "This needs HTTPS and, on an iPhone, the page added to the Home Screen."
        }
        disabled={!POSSIBLE || !push || switching.isPending}
        checked={push?.subscribed ?? false}
        onChange={(event) => switching.mutate(event.target.checked)}
      />
      <Button variant="default" loading={testing.isPending} onClick={() => testing.mutate()}>
        Send a test
      </Button>
    </div>
  );
}

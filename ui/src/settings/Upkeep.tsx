import { Button, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, tell } from "../api/client";
import { useStatus } from "../api/project";
import { Loaded, Sentence } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { Group, NumberField } from "../parts/fields";
import { counted } from "../parts/format";

function Pruning() {
  const [days, setDays] = useState<number | undefined>(90);
  const prune = (dryRun: boolean) => body(api.POST("/api/prune", { body: { olderThanDays: days, dryRun } }));
  async function ask() {
    const { runs, kept } = await prune(true);
    const stay = `Old runs that stay, such as those with saved work or under a quota: ${Object.keys(kept).length}.`;
    if (!runs.length) return tell(`There is nothing to remove. ${stay}`);
    const consequence = `Their timelines, logs and checkpoints go for good. Branches and files stay. ${stay}`;
    confirm(`Remove ${counted(runs.length, "run")}?`, consequence, "Remove", async () =>
      tell(`Removed ${counted((await prune(false)).runs.length, "run")}.`),
    );
  }
  return (
    <Form verb="Prune…" send={ask}>
      <NumberField required label="Days since a run closed" max={36_500} value={days} onChange={setDays} />
    </Form>
  );
}

export function Upkeep() {
  const backup = useMutation({ mutationFn: () => body(api.POST("/api/backups")) });
  return (
    <Stack className="settings" gap="sm">
      <Group title="Health">
        <Loaded query={useStatus()}>
          {({ problem, warnings, temporal, logs }) => (
            <Stack gap="xs">
              <p className="text toned" data-tone={problem ? "bad" : "good"}>
                <Sentence text={problem ?? "Nothing on this machine keeps runs from moving."} />
              </p>
              {warnings.map((warning) => (
                <p key={warning} className="text toned" data-tone="warn">
                  <Sentence text={warning} />
                </p>
              ))}
              <p className="text muted">
                Temporal is at <code>{temporal.address}</code>, and the logs are in <code>{logs}</code>. For Prometheus,
                scrape <code>/api/metrics</code> with the monitoring token that <code>teamrun token</code> can print. To
                start at login, run <code>teamrun autostart install</code>.
              </p>
            </Stack>
          )}
        </Loaded>
      </Group>
      <Group title="Backup">
        <div className="row wrap">
          <p className="text grow">
            {backup.data ? `Saved to ${backup.data.path}.` : "History, global teams, settings and keys, in one file."}{" "}
            <code>teamrun backup restore</code> puts it back.
          </p>
          <Button variant="default" loading={backup.isPending} onClick={() => backup.mutate()}>
            Back up now
          </Button>
        </div>
      </Group>
      <Group title="Old history">
        <Pruning />
      </Group>
    </Stack>
  );
}

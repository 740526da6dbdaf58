import "./backlog.css";
import { Button, Switch, UnstyledButton } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { AlarmClock, KeyRound, Play, Plus, Trash2, Webhook, Zap } from "lucide-react";
import { Link } from "react-router";
import { api, body, tell } from "../api/client";
import { useProject } from "../api/project";
import { Ago } from "../parts/Ago";
import { Empty, IconButton, Loaded, Pill, Screen, type Tone } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { ago, baseName, words } from "../parts/format";
import { FirstProject } from "../shell/ProjectMenu";
import { ofTrigger, type Trigger, useTriggers } from "./backlog";
import { KINDS, openTrigger, showSecret } from "./TriggerDialog";

type Firing = Trigger["firings"][number];

const TONES: Partial<Record<Firing["outcome"], Tone>> = {
  pending: "accent",
  started: "good",
  throttled: "warn",
  blocked: "warn",
  failed: "bad",
};
const FIRINGS_UNFOLDED = 3;

function Firings({ firings }: { firings: Firing[] }) {
  return firings.map(({ key, outcome, run, detail, at }) => (
    <div className="row firing" key={key}>
      <Pill tone={TONES[outcome]}>{words(outcome)}</Pill>
      <span className="text muted grow">
        {run && (
          <Link className="toned" data-tone="accent" to={`/runs/${run}`}>
            Run {run}
          </Link>
        )}
        {[run && " ", detail]}
      </span>
      <Ago when={at} />
    </div>
  ));
}

function when({ webhook, events, cron, timezone, nextAt }: Trigger) {
  if (webhook) return `${KINDS[webhook]} · ${events.join(", ") || "any event"}`;
  const next = nextAt && new Date(nextAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
  return `${cron} (${timezone}) · ${next ? `next ${next}` : "paused"}`;
}

function TriggerBox({ trigger }: { trigger: Trigger }) {
  const { id, name, firings } = trigger;
  const switching = useMutation({
    mutationFn: () => body(api.POST(`/api/triggers/{trigger}/${trigger.paused ? "resume" : "pause"}`, ofTrigger(id))),
  });
  const firing = useMutation({
    mutationFn: () => body(api.POST("/api/triggers/{trigger}/fire", ofTrigger(id))),
    onSuccess: ({ run, detail }) => tell(run ? `Started run ${run}.` : `Nothing has started. ${detail}`),
  });
  const rotate = () =>
    confirm(`Replace the secret of ${name}?`, "The old one stops working at once.", "Replace", async () =>
      showSecret(await body(api.POST("/api/triggers/{trigger}/rotate", ofTrigger(id)))),
    );
  const remove = () =>
    confirm(`Delete ${name}?`, "Its runs go on.", "Delete", () =>
      body(api.DELETE("/api/triggers/{trigger}", ofTrigger(id))),
    );
  return (
    <section className="box padded trigger" aria-label={name}>
      <div className="row">
        {trigger.webhook ? <Webhook /> : <AlarmClock />}
        <UnstyledButton className="grow clip" onClick={() => openTrigger(trigger.project, trigger)}>
          <b>{name}</b>{" "}
          <span className="muted">
            {trigger.team ?? trigger.agent} · {baseName(trigger.project)}
          </span>
        </UnstyledButton>
        <Switch aria-label={`${name} is on`} checked={!trigger.paused} onChange={() => switching.mutate()} />
        <IconButton label={`Fire ${name} now`} icon={Play} loading={firing.isPending} onClick={() => firing.mutate()} />
        {trigger.webhook && <IconButton label={`Replace the secret of ${name}`} icon={KeyRound} onClick={rotate} />}
        <IconButton label={`Delete ${name}`} icon={Trash2} onClick={remove} />
      </div>
      <p className="text muted">{when(trigger)}</p>
      {trigger.url && <code className="text">{trigger.url}</code>}
      {trigger.lastRefused && (
        <p className="text toned" data-tone="warn">
          A delivery with a wrong signature was refused {ago(trigger.lastRefused)}.
        </p>
      )}
      <Firings firings={firings.slice(0, FIRINGS_UNFOLDED)} />
      {firings.length > FIRINGS_UNFOLDED && (
        <details>
          <summary className="muted">Earlier</summary>
          <Firings firings={firings.slice(FIRINGS_UNFOLDED)} />
        </details>
      )}
    </section>
  );
}

export default function TriggersScreen() {
  const project = useProject();
  const triggers = useTriggers();
  const add = (
    <Button leftSection={<Plus />} disabled={!project} onClick={() => project && openTrigger(project)}>
      New trigger
    </Button>
  );
  return (
    <Screen title="Triggers" tools={add}>
      <Loaded query={triggers}>
        {(all) =>
          all.length ? (
            all.map((trigger) => <TriggerBox key={trigger.id} trigger={trigger} />)
          ) : !project ? (
            <FirstProject />
          ) : (
            <Empty icon={Zap} title="No triggers yet">
              A schedule or a signed webhook starts a team or an agent by itself. Quota rules in the settings hold them
              back.
            </Empty>
          )
        }
      </Loaded>
    </Screen>
  );
}

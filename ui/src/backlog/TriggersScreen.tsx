import "./backlog.css";
import { Button, Switch, UnstyledButton } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { AlarmClock, KeyRound, Pencil, Play, Plus, Trash2, Webhook, Zap } from "lucide-react";
import { Link } from "react-router";
import { api, body, tell } from "../api/client";
import { ProjectContext, useProject } from "../api/project";
import { Ago } from "../parts/Ago";
import { Empty, IconButton, Loaded, Pill, Screen, Sentence, type Tone } from "../parts/basics";
import { confirm } from "../parts/dialogs";
import { ago, baseName } from "../parts/format";
import { FirstProject } from "../shell/ProjectMenu";
import { AssigneeName } from "./AssigneeField";
import { ofTrigger, type Trigger, useTriggers } from "./backlog";
import { inWords, NextTimes } from "./schedule";
import { showSecret } from "./secret";
import { KINDS, openTrigger } from "./TriggerDialog";

type Firing = Trigger["firings"][number];

const OUTCOMES: Record<Firing["outcome"], [string, Tone]> = {
  pending: ["Starting", "accent"],
  started: ["Started", "good"],
  ignored: ["Another event", "muted"],
  duplicate: ["Sent before", "muted"],
  skipped: ["Skipped", "muted"],
  throttled: ["Too many", "warn"],
  blocked: ["Over quota", "warn"],
  failed: ["Failed", "bad"],
};
const FIRINGS_UNFOLDED = 3;

function Firings({ firings }: { firings: Firing[] }) {
  return firings.map(({ key, outcome, run, detail, subject, at }) => (
    <div className="row firing" key={key}>
      <Pill tone={OUTCOMES[outcome][1]}>{OUTCOMES[outcome][0]}</Pill>
      <span className="text muted grow">
        {run ? (
          <Link className="toned" data-tone="accent" to={`/runs/${run}`}>
            {subject || "Its run"}
          </Link>
        ) : (
          subject
        )}
        {(run || subject) && detail && " · "}
        <Sentence text={detail} />
      </span>
      <Ago when={at} />
    </div>
  ));
}

function when({ webhook, events, cron, timezone }: Trigger) {
  if (webhook) return `${KINDS[webhook]} · ${events.join(", ") || "any event"}`;
  return `${inWords(cron ?? "") ?? cron} · ${timezone?.replaceAll("_", " ")}`;
}

function TriggerBox({ trigger }: { trigger: Trigger }) {
  const { id, name, firings } = trigger;
  const switching = useMutation({
    mutationFn: () => body(api.POST(`/api/triggers/{trigger}/${trigger.paused ? "resume" : "pause"}`, ofTrigger(id))),
  });
  const firing = useMutation({
    mutationFn: () => body(api.POST("/api/triggers/{trigger}/fire", ofTrigger(id))),
    onSuccess: ({ run, detail }) => tell(run ? `${name} has started a run.` : `Nothing has started. ${detail}`),
  });
  const edit = () => openTrigger(trigger.project, trigger);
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
        <UnstyledButton className="grow clip" onClick={edit}>
          <b>{name}</b>{" "}
          <span className="muted">
            <AssigneeName of={trigger} /> · {baseName(trigger.project)}
          </span>
        </UnstyledButton>
        <Switch aria-label={`${name} is on`} checked={!trigger.paused} onChange={() => switching.mutate()} />
        <IconButton label={`Fire ${name} now`} icon={Play} loading={firing.isPending} onClick={() => firing.mutate()} />
        <IconButton label={`Edit ${name}`} icon={Pencil} onClick={edit} />
        <IconButton label={`Delete ${name}`} icon={Trash2} onClick={remove} />
      </div>
      <p className="text">
        {when(trigger)} {trigger.paused && <Pill>Paused</Pill>}
      </p>
      {trigger.timezone && <NextTimes times={trigger.upcoming} timezone={trigger.timezone} />}
      {trigger.webhook && (
        <div className="row">
          <code className="text grow">{trigger.url}</code>
          <IconButton label={`Replace the secret of ${name}`} icon={KeyRound} onClick={rotate} />
        </div>
      )}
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
            all.map((trigger) => (
              <ProjectContext key={trigger.id} value={trigger.project}>
                <TriggerBox trigger={trigger} />
              </ProjectContext>
            ))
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

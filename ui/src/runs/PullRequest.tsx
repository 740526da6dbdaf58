// A run's pull request: how it stands, what it waits for, and CI's jobs.
import { Anchor } from "@mantine/core";
import {
  CircleCheck,
  CircleDashed,
  CircleSlash,
  CircleX,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  type LucideIcon,
} from "lucide-react";
import type { Run } from "../api/runs";
import type { Tone } from "../parts/basics";
import { counted } from "../parts/format";
import { Call } from "./Call";
import { ControlButton } from "./controls";

type Opened = NonNullable<Run["pullRequest"]>;
type Job = Opened["jobs"][number];

const OUTSIDE = { c: "var(--accent)", underline: "always", target: "_blank", rel: "noreferrer" } as const;
const STATES: Record<Opened["state"], [string, LucideIcon, Tone]> = {
  open: ["is open", GitPullRequest, "muted"],
  merged: ["is merged", GitMerge, "good"],
  closed: ["was closed", GitPullRequestClosed, "warn"],
};
const JOBS: Record<Job["state"], [string, LucideIcon, Tone]> = {
  red: ["Failed", CircleX, "bad"],
  "still-red": ["Still fails", CircleX, "bad"],
  running: ["Running", CircleDashed, "accent"],
  "red-on-base": ["Fails on the base too", CircleX, "warn"],
  stopped: ["Stopped", CircleSlash, "muted"],
  passed: ["Passed", CircleCheck, "good"],
};
const JOBS_SHOWN = 5;

function JobRow({ job }: { job: Job }) {
  const [label, Icon, tone] = JOBS[job.state];
  return (
    <div className="row" data-tone={tone}>
      <Icon className="toned fixed" />
      <span className="grow clip" title={job.name}>
        {job.url ? (
          <Anchor {...OUTSIDE} c="inherit" underline="hover" inherit href={job.url}>
            {job.name}
          </Anchor>
        ) : (
          job.name
        )}
      </span>
      <span className="muted fixed">{label}</span>
    </div>
  );
}

const clock = (when: string) => new Date(when).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

export function PullRequest({ run }: { run: Run }) {
  const opened = run.pullRequest;
  if (!opened || !(opened.watching || opened.state !== "open")) return null;
  const [state, icon, tone] = STATES[opened.state];
  const name = `#${opened.number}`;
  const more = opened.jobs.length - JOBS_SHOWN;
  return (
    <Call
      tone={opened.watching ? "accent" : tone}
      icon={icon}
      title={opened.watching ? `Watching pull request ${name}` : `Pull request ${name} ${state}.`}
    >
      {opened.waitsFor && <p className="text">{opened.waitsFor}</p>}
      {opened.jobs.slice(0, JOBS_SHOWN).map((job) => (
        <JobRow key={job.id} job={job} />
      ))}
      {more > 0 && <p className="text muted">And {counted(more, "more job")}.</p>}
      <p className="text muted">
        <Anchor {...OUTSIDE} inherit href={opened.url}>
          Open on GitHub
        </Anchor>
        {opened.nextLook && ` · Next look at ${clock(opened.nextLook)}`}
      </p>
      {opened.watching && (
        <div className="row wrap">
          <ControlButton name="watch" run={run} />
          <ControlButton name="unwatch" run={run} />
        </div>
      )}
    </Call>
  );
}

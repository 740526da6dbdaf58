import { Button, SegmentedControl, Title } from "@mantine/core";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { CheckCheck, Coffee } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, cache, type Schemas, type Sent } from "../api/client";
import { Empty, Loaded, Pill, Screen, Sentence, WithCode } from "../parts/basics";
import { baseName, compact, counted, duration } from "../parts/format";
import { OUTCOMES } from "../runs/standing";
import { Tile, Tiles, totalCost } from "./figures";

type Digest = Sent<Schemas["Digest"]>;

const REFRESH_MS = 15_000;
const PERIODS = [
  { value: "0", label: "Unread" },
  { value: "1", label: "24 hours" },
  { value: "7", label: "7 days" },
];
const SECTIONS = [
  ["needsYou", "Needs you"],
  ["failed", "Failed"],
  ["landed", "Landed"],
  ["offered", "Offered as pull requests"],
  ["unlanded", "Finished with nothing merged"],
] as const;
const moment = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/** A run that closed long ago may have landed since. */
const hasNews = ({ closed, landed, unlanded, offered }: Digest) =>
  closed + landed.count + unlanded.count + offered.count > 0;

function RunLine({ run }: { run: Digest["landed"]["runs"][number] }) {
  const [outcome, tone] = run.outcome ? OUTCOMES[run.outcome] : [];
  return (
    <li>
      <div className="row">
        <Link className="plain clip" to={`/runs/${run.id}`}>
          <b>
            <WithCode text={run.task || run.team} />
          </b>
        </Link>
        {outcome && <Pill tone={tone}>{outcome}</Pill>}
        <span className="grow" />
        <span className="muted fixed desk-only">
          {[baseName(run.project), run.team, run.machine].filter(Boolean).join(" · ")}
        </span>
        {run.usage.costUsd !== null && <span className="muted fixed digest-cost">{totalCost(run.usage)}</span>}
      </div>
      <p className="muted text">
        <Sentence text={run.note} />
      </p>
      {run.detail && <p className="muted mono clip digest-detail">{run.detail}</p>}
    </li>
  );
}

function Summary({ digest }: { digest: Digest }) {
  const { landed, failed, needsYou, usage, openUsage, closed } = digest;
  const spent = [usage.tokens !== null && `${compact(usage.tokens)} tokens`, duration(usage.seconds)];
  const others = [digest.offered.count && `${digest.offered.count} more as pull requests`];
  return (
    <Tiles>
      <Tile
        label="Needs you"
        value={`${needsYou.count}`}
        tone={needsYou.count ? "warn" : undefined}
        note={digest.atWork ? `${digest.atWork} at work` : undefined}
      />
      <Tile
        label="Failed"
        value={`${failed.count}`}
        tone={failed.count ? "bad" : undefined}
        note={digest.cancelled ? `${digest.cancelled} cancelled` : undefined}
      />
      <Tile label="Landed" value={`${landed.count}`} note={others.filter(Boolean).join()} />
      <Tile
        label={`Cost of ${counted(closed, "closed run")}`}
        value={closed ? totalCost(usage) : "None"}
        note={[...(closed ? spent : []), openUsage.costUsd !== null && `${totalCost(openUsage)} in open runs`]
          .filter(Boolean)
          .join(" · ")}
      />
    </Tiles>
  );
}

function Sections({ digest }: { digest: Digest }) {
  const told = SECTIONS.filter(([name]) => digest[name].count);
  if (!told.length)
    return (
      <Empty icon={Coffee} title="You are up to date">
        Nothing has landed or failed in this time, and nothing needs you.
      </Empty>
    );
  return told.map(([name, title]) => {
    const { count, runs } = digest[name];
    return (
      <section key={name} className="insight" aria-label={title}>
        <Title order={2}>{title}</Title>
        <ul className="box list">
          {runs.map((run) => (
            <RunLine key={run.id} run={run} />
          ))}
          {count > runs.length && <li className="muted">and {(count - runs.length).toLocaleString("en")} more</li>}
        </ul>
      </section>
    );
  });
}

export default function DigestScreen() {
  const [period, setPeriod] = useState("0");
  const days = Number(period) || undefined;
  const query = useQuery({
    queryKey: ["digest", days],
    queryFn: () => body(api.GET("/api/digest", { params: { query: { days } } })),
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  const markRead = useMutation({
    mutationFn: (until: string) => body(api.PUT("/api/digest/mark", { body: { until } })),
    onSuccess: () => cache.invalidateQueries({ queryKey: ["digest"] }),
  });
  const shown = query.data;
  const tools = (
    <>
      <SegmentedControl aria-label="Period" data={PERIODS} value={period} onChange={setPeriod} />
      <Button
        variant="default"
        leftSection={<CheckCheck />}
        disabled={Boolean(days) || query.isPlaceholderData || !(shown && hasNews(shown))}
        loading={markRead.isPending}
        onClick={() => shown && markRead.mutate(shown.until)}
      >
        Mark as read
      </Button>
    </>
  );
  return (
    <Screen title="Digest" tools={tools}>
      <Loaded query={query}>
        {(digest) => (
          <>
            <p className="muted text">All projects, since {moment.format(new Date(digest.since))}</p>
            <Summary digest={digest} />
            <Sections digest={digest} />
          </>
        )}
      </Loaded>
    </Screen>
  );
}

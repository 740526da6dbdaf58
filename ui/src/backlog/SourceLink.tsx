import { ExternalLink } from "lucide-react";
import type { Ticket } from "./backlog";

type Source = NonNullable<Ticket["source"]>;

const TRACKERS = { github: "GitHub", gitlab: "GitLab", jira: "Jira", linear: "Linear", trello: "Trello", other: "" };

export function sourceName({ kind, key, number }: Source) {
  return [TRACKERS[kind], key ?? (number == null ? "" : `#${number}`)].join(" ").trim() || "Link";
}

export function SourceLink({ source }: { source: Source }) {
  if (!source.url) return sourceName(source);
  return (
    <a className="toned plain" data-tone="accent" href={source.url} target="_blank" rel="noreferrer noopener">
      {sourceName(source)} <ExternalLink style={{ width: 12, height: 12 }} />
    </a>
  );
}

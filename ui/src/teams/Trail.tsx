import { Button } from "@mantine/core";
import { ArrowLeft } from "lucide-react";
import { Fragment } from "react";
import { Link } from "react-router";
import { useTeams } from "../api/project";
import { titleOf } from "../canvas/team";
import { IconButton, Problem } from "../parts/basics";
import type { Level } from "./levels";
import { teamPath } from "./NewTeam";

function OwnFile({ name }: { name: string }) {
  const isIt = (text: string) => text.toLowerCase() === name.toLowerCase();
  const file = useTeams().data?.teams.find((team) => !team.hidden && (isIt(team.id) || isIt(team.name)));
  return (
    <span className="muted">
      This team has a file of its own.{" "}
      {file && (
        <Link className="toned" data-tone="accent" to={teamPath(file)}>
          Go to {file.name}
        </Link>
      )}
    </span>
  );
}

/** The way back out of a called team. `onGo` takes how many steps stay open. */
export function Trail({ root, level, onGo }: { root: string; level: Level; onGo: (depth: number) => void }) {
  const { trail, named } = level;
  const titles = [root, ...trail.map(titleOf)];
  return (
    <nav className="trail row wrap" aria-label="Open teams">
      <IconButton label="Back to the calling team" icon={ArrowLeft} onClick={() => onGo(trail.length - 1)} />
      {titles.slice(0, -1).map((title, depth) => (
        <Fragment key={depth}>
          <Button variant="subtle" color="var(--muted)" px={4} onClick={() => onGo(depth)}>
            {title}
          </Button>
          <span className="muted">/</span>
        </Fragment>
      ))}
      <b aria-current="location">{titles.at(-1)}</b>
      <span className="grow" />
      {trail.at(-1)?.each && <span className="muted desk-only">One copy of this team works on each item.</span>}
      {named && (named.error ? <Problem error={named.error} /> : <OwnFile name={named.name} />)}
    </nav>
  );
}

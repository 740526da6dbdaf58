import { Button, Checkbox } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { Activity, Play } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Run, useInbox, useRuns } from "../../api/runs";
import { Empty, Loaded } from "../../parts/basics";
import { openNewRun } from "../NewRun";
import { useFilters } from "./filters";
import { Triage } from "./Triage";

const PAGE = 100;
const MOST = 10_000;
const TYPING_MS = 200;

function NoRuns() {
  const actions = (
    <div className="row">
      <Button leftSection={<Play />} onClick={() => openNewRun()}>
        Start a run
      </Button>
      <Button variant="default" component={Link} to="/teams">
        See the teams
      </Button>
    </div>
  );
  return (
    <Empty icon={Activity} title="No runs yet" action={actions}>
      Give a task to a team, and follow its agents here. To watch one without an account, run <code>teamrun demo</code>.
    </Empty>
  );
}

/** A run that has waited for weeks must not sink below the page's end. */
const together = (runs: Run[], inbox: Run[]) => [...new Map([...runs, ...inbox].map((run) => [run.id, run])).values()];

export function RunsScreen() {
  const filters = useFilters();
  const { project, team, dismissed } = filters;
  const [search] = useDebouncedValue(filters.search, TYPING_MS);
  const [limit, setLimit] = useState(PAGE);
  const listing = useRuns({ project, team, search, dismissed, limit });
  const inbox = useInbox();

  const tools = (
    <Checkbox
      className="desk-only fixed"
      label="Dismissed too"
      checked={dismissed}
      onChange={({ target }) => filters.set("dismissed", target.checked ? "yes" : "")}
    />
  );
  const older = listing.data?.length === limit && limit < MOST && (
    <Button
      m="sm"
      variant="default"
      loading={listing.isPlaceholderData}
      onClick={() => setLimit(Math.min(limit * 2, MOST))}
    >
      Show older runs
    </Button>
  );
  return (
    <Loaded query={inbox}>
      {(waiting) => (
        <Loaded query={listing}>
          {(runs) => (
            <Triage
              title="Runs"
              runs={together(runs, waiting).filter((run) => dismissed || !run.dismissed)}
              inbox={waiting}
              filters={filters}
              previews={false}
              empty={<NoRuns />}
              tools={tools}
              footer={older}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

import { ActionIcon, Title } from "@mantine/core";
import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "react-router";
import { type Run, useRun } from "../api/runs";
import { Loaded } from "../parts/basics";
import { ControlButton } from "../runs/controls";
import { Status } from "../runs/standing";

/** A screen about the run in the address, under a bar that leads back to it and lands it. */
export function FullWindow({ children }: { children: (run: Run) => ReactNode }) {
  const { run: id = "" } = useParams();
  return (
    <Loaded query={useRun(id)}>
      {(run) => (
        <>
          <div className="bar">
            <ActionIcon component={Link} to={`/runs/${run.id}`} aria-label="Back to the run">
              <ArrowLeft />
            </ActionIcon>
            <Title order={1} fz="lg" className="clip" title={run.task}>
              {run.task || run.team}
            </Title>
            <Status run={run} />
            <span className="grow" />
            <ControlButton name="merge" run={run} flex="none" />
          </div>
          {children(run)}
        </>
      )}
    </Loaded>
  );
}

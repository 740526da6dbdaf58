import { Button, Title } from "@mantine/core";
import { CopyPlus, Trash2, X } from "lucide-react";
import { type Team, titleOf } from "../canvas/team";
import { IconButton } from "../parts/basics";
import type { Actions } from "./useActions";

/** The side panel while more than one step is selected. */
export function SeveralSteps({ team, actions, locked }: { team: Team; actions: Actions; locked: boolean }) {
  const steps = team.nodes.filter(({ id }) => actions.picked.includes(id));
  return (
    <aside className="panel" aria-label="Details">
      <div className="row panel-title">
        <Title order={2} className="grow clip">
          {steps.length} steps
        </Title>
        {!locked && <IconButton label="Duplicate steps" icon={CopyPlus} onClick={actions.duplicate} />}
        {!locked && <IconButton label="Remove steps" icon={Trash2} onClick={actions.remove} />}
        <IconButton label="Back to team settings" icon={X} onClick={() => actions.select(null)} />
      </div>
      <div className="panel-body">
        <div className="row wrap">
          {steps.map((step) => (
            <Button key={step.id} variant="default" onClick={() => actions.select({ step: step.id })}>
              {titleOf(step)}
            </Button>
          ))}
        </div>
      </div>
    </aside>
  );
}

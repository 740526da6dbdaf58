import { Inbox } from "lucide-react";
import { useInbox } from "../api/runs";
import { Empty, Loaded, Screen } from "../parts/basics";
import { InboxBox, useListKeys } from "./RunBox";

export function InboxScreen() {
  useListKeys();
  return (
    <Screen title="Inbox">
      <Loaded query={useInbox()}>
        {(runs) =>
          runs.length ? (
            runs.map((run) => <InboxBox key={run.id} run={run} />)
          ) : (
            <Empty icon={Inbox} title="Nothing needs you">
              Questions, prompts, stalls, refusals, runs at their end and unmerged work come here, from all your
              projects.
            </Empty>
          )
        }
      </Loaded>
    </Screen>
  );
}

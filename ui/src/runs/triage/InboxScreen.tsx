import { Inbox } from "lucide-react";
import { useInbox } from "../../api/runs";
import { Empty, Loaded } from "../../parts/basics";
import { useFilters } from "./filters";
import { Triage } from "./Triage";

export function InboxScreen() {
  const filters = useFilters();
  const empty = (
    <Empty icon={Inbox} title="Nothing needs you">
      Questions, prompts, stalls, refusals, runs at their end and unmerged work come here, from all your projects.
    </Empty>
  );
  return (
    <Loaded query={useInbox()}>
      {(runs) => <Triage title="Inbox" runs={runs} inbox={runs} filters={filters} previews empty={empty} />}
    </Loaded>
  );
}

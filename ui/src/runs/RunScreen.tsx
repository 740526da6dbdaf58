import "./runs.css";
import { Tabs, Title } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { PanelTopClose, PanelTopOpen } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { Link, Navigate, useParams, useSearchParams } from "react-router";
import { isClosed, type Run, useRun } from "../api/runs";
import { AtWork } from "../insights/Now";
import { IconButton, Loaded, WithCode } from "../parts/basics";
import { useOnPhone } from "../parts/phone";
import { Review } from "../review/Review";
import { Attention } from "./Attention";
import { openCheckLog } from "./CheckLog";
import { Consoles } from "./Consoles";
import { ControlButton, ControlMenu } from "./controls";
import { Facts } from "./Facts";
import { Items } from "./items/Items";
import { LiveGraph } from "./LiveGraph";
import { Report } from "./Report";
import { Messages, Notes, Timeline } from "./records";
import { Steps } from "./Steps";
import { Status } from "./standing";

function Header({ run }: { run: Run }) {
  return (
    <div className="bar">
      <Link className="plain muted desk-only fixed" to="/runs">
        Runs /
      </Link>
      <Title order={1} fz="lg" className="clip" title={run.task}>
        <WithCode text={run.task || run.team} />
      </Title>
      <Status run={run} />
      <span className="grow" />
      <span className="row desk-only fixed">
        <ControlButton name="tell" run={run} />
        <ControlButton name="follow-up" run={run} />
        {run.moving && <ControlButton name="pause" run={run} />}
        {isClosed(run) && <ControlButton name="again" run={run} />}
      </span>
      <ControlMenu run={run} />
    </div>
  );
}

/** A message's link names a check's log in the address. */
function useLinkedCheck(run: Run) {
  const [search, setSearch] = useSearchParams();
  const log = search.get("check");
  const open = useEffectEvent((name: string) => {
    openCheckLog(run.id, name);
    setSearch(
      [...search].filter(([key]) => key !== "check"),
      { replace: true },
    );
  });
  useEffect(() => {
    if (log) open(log);
  }, [log]);
}

function RunView({ run }: { run: Run }) {
  const [search, setSearch] = useSearchParams();
  const onPhone = useOnPhone();
  useLinkedCheck(run);
  const [graphShown, showGraph] = useLocalStorage({ key: "graph", defaultValue: true, getInitialValueInEffect: false });
  const overview = (
    <>
      <Attention run={run} />
      <AtWork run={run} />
      <Steps run={run} />
      <Facts run={run} />
    </>
  );
  const panels: Record<string, ReactNode> = {
    ...(onPhone && { Overview: overview }),
    ...(run.itemLists.length > 0 && { Items: <Items run={run} /> }),
    Consoles: <Consoles run={run} />,
    Changes: <Review run={run} />,
    Timeline: <Timeline run={run} />,
    ...(onPhone && { Graph: <LiveGraph run={run} narrow /> }),
    Notes: <Notes run={run} />,
    Messages: <Messages run={run} />,
    Report: <Report run={run} />,
  };
  const names = Object.keys(panels);
  const tab = names.find((name) => name.toLowerCase() === search.get("tab")) ?? (names[0] as string);

  return (
    <>
      <Header run={run} />
      <div className="run">
        <div className="run-main">
          {!onPhone && graphShown && (
            <div className="run-graph">
              <LiveGraph run={run} />
            </div>
          )}
          <Tabs
            className="run-tabs"
            value={tab}
            onChange={(name) => setSearch({ tab: name?.toLowerCase() ?? "" }, { replace: true })}
          >
            <div className="run-tab-bar">
              <Tabs.List>
                {names.map((name) => (
                  <Tabs.Tab key={name} value={name}>
                    {name}
                  </Tabs.Tab>
                ))}
              </Tabs.List>
              {!onPhone && (
                <IconButton
                  label={graphShown ? "Hide the graph" : "Show the graph"}
                  icon={graphShown ? PanelTopClose : PanelTopOpen}
                  onClick={() => showGraph(!graphShown)}
                />
              )}
            </div>
            <Tabs.Panel key={tab} value={tab} className="run-panel" tabIndex={0}>
              {panels[tab]}
            </Tabs.Panel>
          </Tabs>
        </div>
        {!onPhone && (
          <aside className="run-side" aria-label="Overview">
            {overview}
          </aside>
        )}
      </div>
    </>
  );
}

export default function RunScreen() {
  const { run: id = "" } = useParams();
  return (
    <Loaded query={useRun(id)}>
      {(run) => (run.id === id ? <RunView key={id} run={run} /> : <Navigate to={`/runs/${run.id}`} replace />)}
    </Loaded>
  );
}

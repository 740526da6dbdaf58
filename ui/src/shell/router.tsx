import { Anchor } from "@mantine/core";
import { CircleAlert } from "lucide-react";
import type { ComponentType } from "react";
import { createBrowserRouter, replace, useRouteError } from "react-router";
import { Empty } from "../parts/basics";
import { InboxScreen } from "../runs/triage/InboxScreen";
import { RunsScreen } from "../runs/triage/RunsScreen";
import { Shell } from "./Shell";

function Broken() {
  const error = useRouteError();
  return (
    <Empty icon={CircleAlert} title="This screen could not be shown" action={<Anchor href="">Reload the page</Anchor>}>
      {error instanceof Error ? error.message : "There is nothing at this address."}
    </Empty>
  );
}

const later = (load: () => Promise<{ default: ComponentType }>) => async () => ({ Component: (await load()).default });

const screens = [
  // Not <Navigate>: it is drawn only once the projects are read, and would cancel a click made meanwhile.
  { index: true, loader: () => replace("/runs") },
  { path: "runs", Component: RunsScreen },
  { path: "inbox", Component: InboxScreen },
  { path: "runs/:run", lazy: later(() => import("../runs/RunScreen")) },
  { path: "runs/:run/review", lazy: later(() => import("../review/ReviewScreen")) },
  { path: "runs/:run/compare/*", lazy: later(() => import("../review/CompareScreen")) },
  { path: "board", lazy: later(() => import("../backlog/BoardScreen")) },
  { path: "digest", lazy: later(() => import("../insights/DigestScreen")) },
  { path: "stats", lazy: later(() => import("../insights/StatsScreen")) },
  { path: "board/:ticket", lazy: later(() => import("../backlog/TicketScreen")) },
  { path: "triggers", lazy: later(() => import("../backlog/TriggersScreen")) },
  { path: "teams", lazy: later(() => import("../teams/TeamsScreen")) },
  { path: "teams/:scope/:team", lazy: later(() => import("../teams/TeamScreen")) },
  { path: "library/:kind?", lazy: later(() => import("../library/LibraryScreen")) },
  { path: "settings/:section?", lazy: later(() => import("../settings/SettingsScreen")) },
];

export const router = createBrowserRouter([
  {
    Component: Shell,
    ErrorBoundary: Broken,
    HydrateFallback: () => null,
    children: [{ ErrorBoundary: Broken, children: screens }],
  },
]);

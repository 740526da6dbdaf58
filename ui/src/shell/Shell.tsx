import { Button, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useDocumentTitle, useHotkeys } from "@mantine/hooks";
import { Notifications } from "@mantine/notifications";
import {
  Activity,
  ChartColumn,
  Inbox,
  Keyboard,
  Library,
  Moon,
  Newspaper,
  Play,
  Settings,
  SquareKanban,
  Sun,
  Unplug,
  Workflow,
  Zap,
} from "lucide-react";
import { Outlet, useNavigate } from "react-router";
import { type Link, useLive } from "../api/live";
import { ProjectContext, useFileChanges } from "../api/project";
import { useInbox } from "../api/runs";
import { IconButton } from "../parts/basics";
import { unlessCovered } from "../parts/Dialog";
import { Dialogs } from "../parts/dialogs";
import { clock } from "../parts/format";
import { openNewRun } from "../runs/NewRun";
import { LoggedOut } from "../settings/LoggedOut";
import { Nav } from "./Nav";
import { Notices } from "./Notices";
import { ProjectMenu, useChosenProject } from "./ProjectMenu";
import { showShortcuts } from "./shortcuts";

const SECTIONS = [
  { to: "/runs", label: "Runs", icon: Activity },
  { to: "/inbox", label: "Inbox", icon: Inbox },
  { to: "/teams", label: "Teams", icon: Workflow },
  { to: "/board", label: "Board", icon: SquareKanban },
  { to: "/triggers", label: "Triggers", icon: Zap },
  { to: "/library", label: "Library", icon: Library },
  { to: "/digest", label: "Digest", icon: Newspaper },
  { to: "/stats", label: "Stats", icon: ChartColumn },
  { to: "/settings", label: "Settings", icon: Settings },
];
const showKeys = () => showShortcuts(SECTIONS.map(({ label }) => label));

function Staleness({ link }: { link: Link }) {
  if (link.state === "live") return null;
  if (link.state === "logged-out") return <LoggedOut />;
  return (
    <div className="banner" data-tone="bad" role="alert">
      <Unplug />
      The machine has been unreachable since {clock(link.since)}, so what you see may be stale. Reconnecting…
    </div>
  );
}

export function Shell() {
  const link = useLive();
  const waiting = useInbox().data?.length ?? 0;
  const { project, known } = useChosenProject();
  const navigate = useNavigate();
  const dark = useComputedColorScheme() === "dark";
  const { toggleColorScheme } = useMantineColorScheme();
  useFileChanges(project, known);
  useDocumentTitle(waiting ? `(${waiting}) teamrun` : "teamrun");
  useHotkeys([
    ["n", unlessCovered(() => openNewRun())],
    ["shift+?", unlessCovered(showKeys)],
    ...SECTIONS.map(({ to }, index): [string, () => void] => [`${index + 1}`, unlessCovered(() => navigate(to))]),
  ]);

  return (
    <ProjectContext value={project}>
      <div className="app" data-stale={link.state !== "live" || undefined}>
        <header className="bar">
          <img src="/icon.svg" alt="teamrun" width={22} height={22} />
          <ProjectMenu />
          <Nav sections={SECTIONS} waiting={waiting} />
          <span className="grow" />
          <IconButton className="desk-only" label="Keyboard shortcuts" icon={Keyboard} onClick={showKeys} />
          <IconButton
            label={dark ? "Light theme" : "Dark theme"}
            icon={dark ? Sun : Moon}
            onClick={toggleColorScheme}
          />
          <Notices />
          <Button variant="default" leftSection={<Play />} onClick={() => openNewRun()}>
            New run
          </Button>
        </header>
        <Staleness link={link} />
        <main>{known && <Outlet />}</main>
      </div>
      <Dialogs />
      <Notifications position="bottom-right" limit={3} />
    </ProjectContext>
  );
}

import { Button } from "@mantine/core";
import { ListChecks } from "lucide-react";
import { useProject, useSettings } from "../api/project";
import { openSetUp } from "./SetUp";
import "./setup.css";

/** Shown until the project has a check. */
export function SetUpCard() {
  const project = useProject();
  const settings = useSettings().data;
  if (!project || !settings?.effective || settings.effective.check) return null;
  return (
    <section className="box set-up-card" aria-label="First set-up">
      <ListChecks className="toned" data-tone="accent" />
      <div className="grow">
        <b>Make your tests count</b>
        <p className="text muted">This project has no check yet, so nothing measures the agents’ work.</p>
      </div>
      <Button variant="default" onClick={() => openSetUp(project)}>
        Set up
      </Button>
    </section>
  );
}

import "./settings.css";
import { useParams } from "react-router";
import { Screen } from "../parts/basics";
import { Sections } from "../parts/Sections";
import { Devices } from "./Devices";
import { General, Project } from "./General";
import { Machines } from "./Machines";
import { Providers } from "./Providers";
import { Sandbox } from "./Sandbox";
import { Upkeep } from "./Upkeep";

const NAMES = {
  global: "General",
  project: "Project",
  sandbox: "Sandbox",
  providers: "Agent CLIs",
  devices: "Devices",
  machines: "Machines",
  upkeep: "Upkeep",
};

export default function SettingsScreen() {
  const { section = "" } = useParams();
  const current = section in NAMES ? section : "global";
  return (
    <Screen title="Settings">
      <Sections base="/settings" names={NAMES} current={current}>
        {current === "global" && <General />}
        {current === "project" && <Project />}
        {current === "sandbox" && <Sandbox />}
        {current === "providers" && <Providers />}
        {current === "devices" && <Devices />}
        {current === "machines" && <Machines />}
        {current === "upkeep" && <Upkeep />}
      </Sections>
    </Screen>
  );
}
